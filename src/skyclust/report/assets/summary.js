// One clustering on one sheet of paper. The more groups there are, the less room is left for the profile.
const LINES_ON_A_SHEET = 10, WIDEST_PROFILE = 7;

// In pixels: what fits on both A4 and Letter, and the widths to lay a sheet out in. A wider one prints smaller.
const PAPER = { width: 700, height: 940 }, SHEET_WIDTHS = [940, 1000, 1080, 1180, 1300, 1450];

function fittedToPaper(sheet) {
  const whole = () => sheet.closest(".skyclust");
  addEventListener("beforeprint", () => {
    whole().classList.add("on-paper");
    for (const width of SHEET_WIDTHS) {
      whole().style.cssText = `width:${width}px;zoom:${PAPER.width / width}`;
      if (sheet.offsetHeight / width <= PAPER.height / PAPER.width) break;
    }
  });
  addEventListener("afterprint", () => fill(whole(), { class: "skyclust", style: "" }));
  return sheet;
}

function summaryPage(page) {
  const { data } = page, view = page.view(), { result, groups } = view, { outcome } = data;
  const line = (group) => {
    const [cluster] = group.parts, typical = typicalNames(page, { ...cluster, texts: cluster.texts.slice(0, 1) });
    return make("tr", {},
      make("th", { scope: "row" }, swatch(group.number), `${group.number}: ${group.name}`, typical && make("small", {}, `Such as ${typical}`)),
      make("td", {}, sizeText(group.size, data.nRows), make("div", {}, cluster.badges.map(badge))),
      outcome && make("td", { "data-label": outcome.title }, cluster.outcome && [make("b", {}, cluster.outcome.text), intervalChart(cluster.outcome, view, outcome.overall, colourOf(group.number))]),
      make("td", { class: "words" }, ruleText(cluster)));
  };
  const caption = result.curves ? CURVE_CAPTION : mapCaption(result.map, data.nRows);
  return fittedToPaper(make("div", { class: groups.length > WIDEST_PROFILE ? "sheet dense" : "sheet" },
    make("header", { class: "masthead" },
      make("p", { class: "source" }, make("b", {}, "skyclust"), data.table && make("span", {}, data.table), make("span", {}, counted(data.nRows, "row"))),
      make("h1", {}, result.title)),
    make("div", { class: "lead" },
      make("div", {}, result.curves ? curveChart(view) : plot(result.map, result.map.labels, `Map of ${result.title}`), quiet(caption)),
      make("div", {}, sizeBar(groups.map(({ size }) => size), result.nOthers),
        make("p", {}, data.hasStructure ? "The table has clusters." : "The table shows no clusters, so these segments are one way to cut a single population.",
          result.nOthers !== 0 && ` ${capital(result.others)}: ${sizeText(result.nOthers, data.nRows)}.`),
        outcome && make("p", {}, `Over the whole table, the ${outcome.title} is ${outcome.overall.text}. `, outcome.finding),
        quiet(`Found as ${result.description}${result.isEdited ? ", after edits" : ""}.`),
        glossary(data.noun, [result], outcome ? ["Separates", "Interval"] : ["Separates"]))),
    scrolling(`The ${data.noun}s`, make("table", { class: "overview" },
      make("thead", {}, make("tr", {}, [capital(data.noun), "Size", outcome?.title, "Rule"].filter(Boolean).map((name) => make("th", { scope: "col" }, name)))),
      make("tbody", {}, groups.map(line)))),
    groups.length <= WIDEST_PROFILE && scrolling("Profile", profileTable(view, Math.min(6, LINES_ON_A_SHEET - groups.length - 1)))));
}
