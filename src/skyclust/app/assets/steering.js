// Asking for another result: by count, by likeness, by naming rows, or from the pool.
const TYPICAL_EXAMPLES = 3, MOST_CHIPS = 8;

function steeringButtons(page) {
  const { nClusters } = page.view().result, { noun } = page.data;
  const ask = (number) => () => page.step(`Looking for ${counted(number, noun)}`, { kind: "count", count: number });
  // The map stays as it is, so the change could go unseen.
  const nearby = async () => {
    const nOthers = (await page.step("Searching near this one", { kind: "like" }))?.view.work.shortlist.results.length - 1;
    if (nOthers >= 0) page.live.toolbar.say(`This one is now #1, with ${nOthers ? counted(nOthers, "alternative") : "nothing as good"} near it.`, true);
  };
  return [
    make("div", { class: "joined" }, button("−", ask(nClusters - 1), { "aria-label": `Fewer ${noun}s`, title: `Fewer ${noun}s`, disabled: nClusters > 2 ? null : "" }),
      make("span", {}, counted(nClusters, noun)), button("+", ask(nClusters + 1), { "aria-label": `More ${noun}s`, title: `More ${noun}s` })),
    button("More like this", nearby),
    button("Something else", () => page.step("Looking for something else", { kind: "unlike" })),
  ];
}

function selectRow(page, row) {
  page.select({ rows: [row], marks: page.rows.marks.has(row) ? [page.rows.marks.get(row)] : [] });
  page.live.goTo(".naming", ".naming input");
}

function nameRows(page, rows, typed) {
  const { groups } = page.view(), { examples } = page.live.work;
  const same = groups.find(({ name }) => folded(name) === folded(typed)), name = same?.name ?? typed.trim();
  // Rows can only join a cluster that has examples of its own.
  const anchors = same && !examples.some(([own]) => own === name) ? same.parts[0].typical.slice(0, TYPICAL_EXAMPLES) : [];
  page.step(`Learning from ${counted(rows.length, "row")}`, { kind: "name", rows: [...new Set([...rows, ...anchors])], name });
}

function namingForm(page, rows) {
  const { result, groups } = page.view(), them = rows.length === 1 ? "this row" : `these ${count(rows.length)} rows`;
  const box = make("input", { required: "", pattern: ".*\\S.*", autocomplete: "off", "aria-label": "Name for the selected rows", placeholder: `What would you call ${them}?` });
  const onsubmit = (event) => {
    event.preventDefault();
    nameRows(page, rows, box.value);
  };
  const join = (group) => fill(button("", () => nameRows(page, rows, group.name), { class: "chip", title: group.name, "data-key": null }), {},
    [swatch(group.number), make("span", {}, `${group.number}: ${group.name}`)]);
  const pair = (kind) => button(`Keep ${kind}`, () => page.step(`Keeping two rows ${kind}`, { kind, rows }), { class: "chip" });
  return [rows.length === 1 && page.rows.marks.has(rows[0]) && make("p", { class: "cells" },
    page.rows.columns(result).map((column) => make("span", {}, make("small", {}, column), ` ${page.rows.cell(rows[0], column) || "blank"}`))),
  make("form", { onsubmit }, box, make("button", { class: "primary" }, "Name and regroup")),
  make("div", { class: "chips" }, make("span", { class: "quiet" }, "Or put in"), groups.slice(0, MOST_CHIPS).map(join)),
  rows.length === 2 && make("div", { class: "chips" }, make("span", { class: "quiet" }, "Or just"), ["together", "apart"].map(pair))];
}

function invitation(page) {
  const { toName, examples } = page.live.work, title = (row) => page.rows.name(row) ? page.rows.introduced(page.rows.name(row)) : `Row ${count(page.rows.number(row))}`;
  const colour = (row) => swatch(page.rows.label(row, page.state.chosen));
  const known = toName.filter((row) => page.rows.everyone || page.rows.marks.has(row));
  return [!examples.length && make("p", {}, make("b", {}, "Know some of these rows? "), `Select them and name them, and the ${page.data.noun}s will follow.`),
    known.length > 0 && make("div", { class: "chips" }, make("span", { class: "quiet" }, examples.length ? "Most useful next" : "Good to start with"),
      known.map((row) => fill(button("", () => selectRow(page, row), { class: "chip", "data-key": null }), {}, [colour(row), make("span", {}, title(row))])))];
}

function exampleList(page) {
  const { examples } = page.live.work;
  const chip = ([name, rows]) => make("span", { class: "chip example" }, make("span", {}, name), make("small", {}, count(rows.length)),
    button("×", () => page.step("Taking examples back", { kind: "unname", rows }), { "aria-label": `Take back the examples of ${name}`, title: "Take these back" }));
  return examples.length > 0 && [make("span", { class: "quiet" }, "Your examples"), examples.map(chip)];
}

function naming(page) {
  const render = () => {
    const { selection } = page.state, rows = selection?.rows ?? selection?.marks?.map((mark) => page.data.rows.places[mark]);
    return rows ? namingForm(page, rows) : invitation(page);
  };
  return make("div", { class: "naming" }, page.part("div", {}, ["chosen", "selection", "names", "isUnpacked"], render),
    page.live.following("div", { class: "chips" }, exampleList));
}

// Scoring the pool takes time, so it waits until someone looks.
function livePool(page) {
  const content = make("div", { class: "pair" });
  const list = () => {
    const { counts } = page.data.candidates, order = [...counts.keys()].sort((a, b) => counts[a] - counts[b]);
    return menu("Candidate", ["Choose any…", ...order.map((number) => candidateTitle(page.data, number))],
      order.indexOf(page.state.candidate) + 1, (place) => page.update({ candidate: order[place - 1] ?? null }));
  };
  const fetchMap = async () => {
    const { candidate } = page.state, { maps } = page.data.candidates;
    if (candidate === null || candidate in maps) return;
    maps[candidate] = null;
    maps[candidate] = (await page.live.enqueue(() => page.live.ask({ kind: "map", candidate }))).map;
    page.update({ mapped: candidate });
  };
  const ontoggle = async ({ target }) => {
    const answer = target.open && !content.firstChild && await page.live.act("Scoring the candidates", { kind: "candidates" });
    if (!answer) return;
    page.data = { ...page.data, candidates: answer.candidates };
    content.append(page.part("div", { class: "panel" }, ["axes", "candidate"], candidateChart),
      make("div", { class: "panel candidate" }, page.part("div", {}, ["candidate"], list),
        page.part("div", { class: "candidate", "aria-live": "polite" }, ["candidate", "mapped"], candidateDetails)));
    page.parts.push(fetchMap);
  };
  return make("details", { class: "pool", ontoggle }, make("summary", {}, "Every candidate that the search found"), content);
}
