const ROW_COLUMNS = 6, MORE_ROWS = 100;
const folded = (text) => text.normalize("NFD").replaceAll(/\p{M}/gu, "").toLowerCase().trim();

function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
}

// What the page knows of each input row, by its place from 0: cells if it is drawn, and the rest once that is unpacked.
class Rows {
  constructor(data) {
    Object.assign(this, { data, drawn: data.rows, everyone: null, cells: new Map(data.rows ? [...data.rows.cells, ...data.rows.texts] : []) });
    this.marks = new Map(data.rows?.places.map((row, mark) => [row, mark]));
  }

  async unpack() {
    const { everyone, nRows } = this.data;
    if (!everyone) return;
    const numbers = new Int32Array(await unpack(everyone.steps).arrayBuffer());
    for (let row = 1; row < nRows; row++) numbers[row] += numbers[row - 1];
    const buffers = await Promise.all(everyone.labels.map((text) => unpack(text).arrayBuffer()));
    const labels = buffers.map((bytes) => (bytes.byteLength === nRows ? new Int8Array(bytes) : new Int32Array(bytes)));
    this.everyone = { numbers, labels, names: everyone.names && await unpack(everyone.names).json() };
  }

  all() {
    return this.everyone ? [...this.everyone.numbers.keys()] : this.drawn.places;
  }

  number(row) {
    return this.everyone?.numbers[row] ?? this.drawn.numbers[this.marks.get(row)];
  }

  name(row) {
    return this.everyone?.names?.[row] ?? this.drawn.names?.[this.marks.get(row)] ?? "";
  }

  // A bare ID could be taken for a row number.
  introduced(name) {
    return /\p{L}/u.test(name) ? name : `${this.drawn.nameColumn} ${name}`;
  }

  title(row) {
    return this.name(row) ? `${this.introduced(this.name(row))} (row ${count(this.number(row))})` : `Row ${count(this.number(row))}`;
  }

  label(row, position) {
    return this.everyone?.labels[position][row] ?? this.data.results[position].map.labels[this.marks.get(row)];
  }

  columns(result) {
    const best = result.columns.map(({ name }) => name).filter((name) => this.cells.has(name)).slice(0, ROW_COLUMNS);
    return [...this.drawn.texts.map(([name]) => name), ...best];
  }

  cell(row, column) {
    return this.cells.get(column)[this.marks.get(row)];
  }

  matches(row, search) {
    if (this.search !== search) [this.search, this.wanted] = [search, folded(search)];
    const texts = [this.name(row), ...this.drawn.texts.map(([column]) => this.cell(row, column))];
    return String(this.number(row)) === this.wanted || texts.some((text) => text && folded(text).includes(this.wanted));
  }
}

// The rows to list, and what to call them.
function listedRows(page, { groups, groupOf, nameOf, position }) {
  const { rows, state: { selection, search } } = page, parts = groups.flatMap((group) => group.parts);
  if (search.trim()) {
    const found = rows.all().filter((row) => rows.matches(row, search));
    return [found, `${counted(found.length, "row")} found`];
  }
  if (!selection) return [parts.flatMap(({ typical }) => typical), `Typical rows of each ${page.data.noun}. Highlight one to list all its rows`];
  if (selection.marks) return [selection.rows ?? selection.marks.map((mark) => page.data.rows.places[mark]), "The selected rows"];
  const own = groups[selection.group]?.parts ?? [], examples = own.flatMap(({ typical, borderline }) => [...typical, ...borderline]);
  const members = rows.all().filter((row) => groupOf(rows.label(row, position)) === selection.group);
  const drawn = members.filter((row) => rows.marks.has(row));
  return [[...new Set([...examples, ...drawn, ...members])], `The rows of ${nameOf(selection.group)}`];
}

function memberTable(page) {
  const view = page.view(), { rows, data, state } = page, [listed, caption] = listedRows(page, view), columns = rows.columns(view.result);
  const nShown = state.selection || state.search ? state.nListed : Math.max(state.nListed, 18);
  const line = (row) => {
    const label = rows.label(row, view.position), number = view.groupOf(label), cluster = view.result.clusters[label];
    const role = ["typical", "borderline"].find((key) => cluster?.[key].includes(row));
    return make("tr", {}, make("th", { scope: "row" }, page.rowButton?.(row), rows.name(row) || `Row ${count(rows.number(row))}`),
      make("td", { class: "words group" }, swatch(number), view.nameOf(number), role && (state.selection || state.search) && make("span", { class: "tag" }, role)),
      columns.map((column) => make("td", { class: rows.cell(row, column)?.length > 30 ? "words" : null }, rows.cell(row, column) ?? "…")), data.rows.names && make("td", { class: "quiet" }, count(rows.number(row))));
  };
  return [make("p", { class: "quiet", "aria-live": "polite" }, `${caption}.`, !data.everyone && ` The page holds ${count(rows.marks.size)} of the ${count(data.nRows)} rows.`),
    listed.length > 0 && scrolling("Rows", make("table", { class: "rows" },
      make("thead", {}, make("tr", {}, [data.rows.names ? data.rows.nameColumn : "Row", capital(data.noun), ...columns, ...(data.rows.names ? ["Row"] : [])]
        .map((name) => make("th", { scope: "col" }, breakable(name))))),
      make("tbody", {}, listed.slice(0, nShown).map(line)))),
    listed.length > nShown && button(`Show more of the ${count(listed.length)}`, () => page.update({ nListed: nShown + MORE_ROWS }), { class: "more" })];
}

function members(page) {
  const placeholder = page.data.rows.names || page.data.rows.texts.length ? "Find a name or a row number" : "Find a row number";
  const oninput = ({ target }) => page.update({ search: target.value, selection: null });
  const box = make("input", { type: "search", autocomplete: "off", placeholder, "aria-label": "Search rows", oninput });
  page.parts.push(() => box.value !== page.state.search && (box.value = page.state.search));
  return make("section", { class: "members" }, make("div", { class: "bar" }, heading(`Who is in each ${page.data.noun}`), box),
    page.part("div", {}, ["chosen", "merges", "names", "selection", "search", "nListed", "isUnpacked"], memberTable));
}
