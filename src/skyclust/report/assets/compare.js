const compared = () => [byId("left"), byId("right")].map((select) => Number(select.value));

// Rows by left and right cluster, with noise last on both sides.
function countsBetween(left, right) {
  if (left <= right) return data.counts[left][right - left];
  const table = countsBetween(right, left);
  return table[0].map((_, column) => table.map((row) => row[column]));
}

// The largest overlaps take the left colour first. Other groups get colours that the left does not use.
function matchedColours(table) {
  const cells = table.slice(0, -1).flatMap((row, left) => row.slice(0, -1).map((size, right) => ({ size, left, right })));
  const matches = new Map([[-1, -1]]), taken = new Set();
  for (const { size, left, right } of cells.sort((a, b) => b.size - a.size)) {
    if (size && !matches.has(right) && !taken.has(left)) {
      matches.set(right, left);
      taken.add(left);
    }
  }
  let spare = table.length - 1;
  for (let right = 0; right < table[0].length - 1; right++) if (!matches.has(right)) matches.set(right, spare++);
  return (label) => matches.get(label);
}

function showCounts() {
  const [left, right] = compared(), table = countsBetween(left, right), paintOf = matchedColours(table);
  const [rows, columns] = [left, right].map((side) =>
    [...data.results[side].clusters.keys(), ...(data.results[side].nOthers ? [-1] : [])]);
  const heading = (side, label, paint) => make("th", { scope: side === left && paint === label ? "row" : "col" },
    swatch(paint), label < 0 ? data.results[side].others : `${label}: ${nameOf(data.results[side], label)}`);
  byId("counts").replaceChildren(
    make("thead", {}, make("tr", {}, make("th", {}, "Left ↓ Right →"), columns.map((label) => heading(right, label, paintOf(label))))),
    make("tbody", {}, rows.map((row) => make("tr", {}, heading(left, row, row), columns.map((column) => {
      const size = table.at(row).at(column), share = size / table.at(row).reduce((a, b) => a + b);
      return make("td", { style: `background:rgb(86 180 233 / ${0.6 * share})` }, size ? count(size) : "·");
    })))));
}

function showComparison() {
  const [left, right] = compared(), layout = data.results[left].map;
  new ScatterMap(byId("left-map"), layout, layout.labels, { name: "Left clustering" });
  new ScatterMap(byId("right-map"), layout, layout.others?.[right] ?? data.results[right].map.labels,
    { name: "Right clustering", paintOf: matchedColours(countsBetween(left, right)) });
  showCounts();
}
