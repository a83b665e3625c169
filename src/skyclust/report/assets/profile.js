const FIRST_COLUMNS = 10;

function profileCell({ text, isMarked, bars }, colour) {
  const [middle, range] = bars ? text.split(/ (?=\([^()]*\)$)/) : [text], share = !bars && /^[<>]?([\d.]+)%/.exec(text);
  return make("div", { class: isMarked ? "cell marked" : "cell" },
    bars ? histogram(bars, colour) : share && make("div", { class: "share" }, make("i", { style: `width:${share[1]}%;background:${colour}` })),
    make("span", {}, middle), range && [" ", make("small", {}, range)]);
}

function profileTable({ result, groups }, nColumns) {
  const row = (column, place) => make("tr", {},
    make("th", { scope: "row" }, breakable(column.name), make("small", {}, `separates ${percent(column.separation)}`, !column.isUsed && " · not used")),
    groups.map(({ parts, number }) => make("td", {}, parts.map(({ profile }) => profileCell(profile[place], colourOf(number))))),
    make("td", {}, profileCell(column, NOISE_COLOUR)));
  return make("table", { class: "profile", style: `--columns:${groups.length + 1}` },
    make("thead", {}, make("tr", {}, make("th", { scope: "col" }, "Column"),
      groups.map(({ number, name }) => make("th", { scope: "col" }, swatch(number), `${number}: `, breakable(name))), make("th", { scope: "col" }, "Whole table"))),
    make("tbody", {}, result.columns.slice(0, nColumns).map(row)));
}

function profile(page) {
  const view = page.view(), nHidden = page.state.allColumns ? 0 : view.result.columns.length - FIRST_COLUMNS;
  return [heading("What sets them apart", "Columns that separate best come first. Each row of bars shares one axis. ",
    "Numbers are the median, with the middle half of the rows in brackets; bold ones stand out from the whole table."),
  scrolling("Profile", profileTable(view, nHidden > 0 ? FIRST_COLUMNS : Infinity)),
  nHidden > 0 && button(`Show ${counted(nHidden, "more column")}`, () => page.update({ allColumns: true }), { class: "more" })];
}
