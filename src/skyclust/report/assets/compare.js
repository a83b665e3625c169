// Rows by left and right cluster, with noise last on both sides.
function countsBetween(data, left, right) {
  if (left <= right) return data.counts[left][right - left];
  const table = countsBetween(data, right, left);
  return table[0].map((_, column) => table.map((row) => row[column]));
}

// The largest overlaps take the left colour first. Other groups get colours that the left does not use.
function matchedColours(left, right, between) {
  const cells = left.groups.flatMap((one) => right.groups.map((other) => ({ size: between(one, other), one, other })));
  const matches = new Map([[-1, -1]]), taken = new Set();
  for (const { size, one, other } of cells.sort((a, b) => b.size - a.size)) {
    if (size && !matches.has(other.number) && !taken.has(one)) {
      matches.set(other.number, one.number);
      taken.add(one);
    }
  }
  let spare = left.groups.length;
  for (const { number } of right.groups) if (!matches.has(number)) matches.set(number, spare++);
  return (number) => matches.get(number);
}

function comparison(page) {
  const { data, state: { compared } } = page, views = compared.map((position) => page.view(position)), [left, right] = views;
  const table = countsBetween(data, ...compared), between = (one, other) => {
    const cells = one.members.flatMap((row) => other.members.map((column) => table.at(row).at(column)));
    return cells.includes(null) && !sum(cells) ? null : sum(cells);
  };
  const paints = [(number) => number, matchedColours(left, right, between)];
  const [rows, columns] = views.map(({ groups, result }) =>
    [...groups, ...(result.nOthers === 0 ? [] : [{ number: -1, members: [-1], size: result.nOthers }])]);
  const title = (side, { number }) => make("th", { scope: side ? "col" : "row" },
    swatch(paints[side](number)), number >= 0 && `${number}: `, views[side].nameOf(number));
  const side = (view, place) => make("div", { class: "panel" },
    menu(["Left", "Right"][place], data.results.map(({ number, title: text }) => `#${number} ${text}`), view.position,
      (position) => page.update({ compared: compared.with(place, position) })),
    plot((data.rows && !left.result.map.bins ? left : view).result.map, view.result.map.labels.map(view.groupOf), view.title, { paintOf: paints[place] }));
  return [heading("Side by side", `${capital(data.noun)}s that share most rows share a colour. The table counts rows.`),
    make("div", { class: "pair" }, views.map(side)),
    scrolling("Counts", make("table", { class: "counts" },
      make("thead", {}, make("tr", {}, make("th", {}, "Left ↓ Right →"), columns.map((group) => title(1, group)))),
      make("tbody", {}, rows.map((one) => make("tr", {}, title(0, one), columns.map((other) => {
        const size = between(one, other);
        return make("td", { style: `background:rgb(86 180 233 / ${(0.55 * size) / (one.size || 1)})` }, size === 0 ? "·" : count(size));
      }))))))];
}
