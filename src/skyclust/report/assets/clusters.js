// The chosen clustering: its picture, and a card for each of its groups.
const sizeText = (size, nRows) => counted(size, "row") + (size === null ? "" : ` · ${percent(size / nRows)}`);

function ruleText({ rule }) {
  if (!rule) return quiet("No short rule describes it.");
  return [make("p", { class: "rule" }, rule.text),
    quiet(`${percent(rule.coverage)} of its rows pass; ${percent(rule.precision)} of all that pass are in it.`)];
}

const outcomeText = ({ data }, view, group, { outcome }) => data.outcome && outcome && make("p", { class: "outcome" },
  make("span", {}, `${data.outcome.title} `, make("b", {}, outcome.text)),
  intervalChart(outcome, view, data.outcome.overall, colourOf(group.number)));

function typicalNames({ data, rows }, { typical, texts }) {
  if (texts.length) return texts.map((text) => `“${text}”`).join(" · ");
  const names = data.rows?.names ? typical.map((row) => rows.name(row)).filter(Boolean) : [];
  return names.length ? rows.introduced(names.join(" · ")) : "";
}

function highlightButton(page, number, label) {
  const isOn = page.state.selection?.group === number;
  return fill(button("", () => page.select(isOn ? null : { group: number }), { class: "number", "aria-label": label, "aria-pressed": isOn }),
    {}, [swatch(number), number >= 0 && number]);
}

// The box grows with a hidden copy of its text, so that no name is ever cut off.
function nameBox(page, group) {
  const box = make("div", { class: "name", "data-text": group.name });
  return fill(box, {}, [make("textarea", {
    rows: 1, spellcheck: false, autocomplete: "off", placeholder: group.usual, "aria-label": `Name of ${page.data.noun} ${group.number}`,
    "data-key": `name ${group.number}`, onblur: () => page.settleName?.(group),
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      page.settleName?.(group);
    },
    oninput: ({ target }) => {
      box.dataset.text = target.value || group.usual;
      page.rename(group, target.value.replaceAll(/\s+/g, " "));
    },
  }, group.name)]);
}

function mergeControls(page, { groups, result }, group) {
  const label = `Merge ${page.data.noun} ${group.number} with`, others = groups.filter((other) => other !== group);
  const merge = (other) => page.regroup([group, other], [[...group.members, ...other.members].sort((a, b) => a - b)]);
  // The names are read on opening, since they may have been typed since the last render.
  const list = ({ target }) => target.parentNode.querySelector("div").replaceChildren(...others.map((other) =>
    fill(button("", () => merge(other), { "data-key": null }), {}, [swatch(other.number), `${other.number}: ${page.view().nameOf(other.number)}`])));
  return make("div", { class: "actions" },
    page.splitButton?.(group),
    group.members.length > 1 && button("Undo merge", () => page.regroup([group], []), { class: "link" }),
    groups.length > 2 && result.nClusters === result.clusters.length &&
      dropDown("merge", make("summary", { "aria-label": label, "data-key": label, onclick: list }, "Merge with…")));
}

function groupCard(page, view, group) {
  const { noun, nRows } = page.data, isMerged = group.parts.length > 1;
  return make("article", { class: "cluster", style: `--colour:${colourOf(group.number)}` },
    make("header", {}, highlightButton(page, group.number, `Highlight ${noun} ${group.number}`), nameBox(page, group)),
    make("div", { class: "facts" }, make("b", {}, sizeText(group.size, nRows)), !isMerged && group.parts[0].badges.map(badge),
      mergeControls(page, view, group)),
    group.parts.map((part) => make("div", { class: isMerged ? "merged" : null },
      isMerged && quiet(make("b", {}, part.name), `, ${counted(part.size, "row")}`),
      outcomeText(page, view, group, part), ruleText(part),
      typicalNames(page, part) && make("p", {}, make("span", { class: "quiet" }, "Typical: "), typicalNames(page, part)))));
}

function groupCards(page) {
  const view = page.view(), { result } = view;
  return [view.groups.map((group) => groupCard(page, view, group)),
    result.nOthers !== 0 && make("article", { class: "cluster rest", style: `--colour:${NOISE_COLOUR}` },
      make("header", {}, highlightButton(page, -1, `Highlight ${result.others}`), make("b", {}, capital(result.others))),
      make("div", { class: "facts" }, make("b", {}, sizeText(result.nOthers, page.data.nRows)))),
    result.nClusters > result.clusters.length && quiet(`${result.clusters.length} of ${count(result.nClusters)} are listed.`)];
}

function selectedMarks(page) {
  const { selection, search } = page.state, { result, groupOf } = page.view(), marks = [...result.map.labels.keys()];
  if (search.trim()) return marks.filter((mark) => page.rows.matches(page.data.rows.places[mark], search));
  return selection && (selection.marks ?? marks.filter((mark) => groupOf(result.map.labels[mark]) === selection.group));
}

function selectionText(page) {
  const { selection } = page.state, { result, groups, groupOf, nameOf } = page.view(), totals = new Map();
  if (!selection) return null;
  for (const mark of selection.marks ?? []) {
    const number = groupOf(result.map.labels[mark]);
    totals.set(number, (totals.get(number) ?? 0) + (result.map.weights?.[mark] ?? 1));
  }
  const parts = [...totals].sort((a, b) => b[1] - a[1]).map(([number, size]) => `${count(size)} in ${number < 0 ? result.others : `${page.data.noun} ${number}`}`);
  return [selection.rows ? `Selected: ${page.rows.title(selection.rows[0])}. ` : selection.marks ? `${count(sum([...totals.values()]))} selected: ${parts.slice(0, 4).join(", ")}${parts.length > 4 ? " and more" : ""}. `
    : `${count(selection.group < 0 ? result.nOthers : groups[selection.group].size)} selected: ${nameOf(selection.group)}. `,
  page.data.rows && button("List them", ({ target }) => target.closest(".page").querySelector(".members").scrollIntoView({ behavior: "smooth" }), { class: "link" }),
  button("Clear", () => page.select(null), { class: "link" })];
}

function picture(page, ...below) {
  let shown = null;
  const describe = (mark) => {
    const { result, groupOf, nameOf } = page.view(), name = nameOf(groupOf(result.map.labels[mark]));
    if (!page.data.rows) return [name, counted(result.map.weights[mark], "row")];
    const row = page.data.rows.places[mark];
    return [page.rows.title(row), name, ...page.rows.columns(result).map((column) => `${column}: ${page.rows.cell(row, column) || "blank"}`)];
  };
  const map = () => {
    const { result, title, groupOf } = page.view(), onSelect = (marks) => page.select(marks.length ? { marks } : null);
    shown = new Plot(result.map, result.map.labels.map(groupOf), { name: `Map of ${title}`, describe, onSelect, pinned: page.pinned });
    return [shown.element, quiet(mapCaption(result.map, page.data.nRows),
      make("span", { class: "help" }, " Point or tap to read, drag to select, or use ← → and Enter."))];
  };
  const curves = () => page.view().result.curves && [curveChart(page.view(), page.state.selection?.group), quiet(CURVE_CAPTION)];
  const status = () => {
    shown.highlight(selectedMarks(page));
    return selectionText(page);
  };
  return make("div", { class: "picture panel" },
    page.part("div", {}, ["chosen", "merges", "selection"], curves),
    page.part("div", { class: "map" }, ["chosen", "merges"], map),
    page.part("p", { class: "selection", "aria-live": "polite" }, ["chosen", "merges", "names", "selection", "search"], status), below);
}
