// The candidates that no other equals on both indices and beats on one, from the best across downwards.
function skyline(points) {
  const best = [];
  for (const point of points.toSorted((a, b) => b.x - a.x || b.y - a.y)) {
    const last = best.at(-1);
    if (!last || point.y > last.y || (point.y === last.y && point.x === last.x)) best.push(point);
  }
  return best;
}

const candidateTitle = ({ candidates, noun }, number) => `${counted(candidates.counts[number], noun)} by ${candidates.methods[number]}`;

function candidateChart(page) {
  const { data, state } = page, { indices, counts, shortlisted, note } = data.candidates, [across, up] = state.axes.map((place) => indices[place]);
  const points = [...counts.keys()].filter((number) => across.values[number] !== null && up.values[number] !== null)
    .map((number) => ({ number, x: across.values[number] * across.direction, y: up.values[number] * up.direction }));
  const x = scale(points.map((point) => point.x), 0, 100), y = scale(points.map((point) => point.y), 100, 0), best = skyline(points);
  const dot = (point, kind, text = "") => button(text, () => page.update({ candidate: point.number }), {
    class: `dot ${kind}`, style: `left:${x(point.x)}%;top:${y(point.y)}%`, title: candidateTitle(data, point.number),
    "aria-label": `Candidate ${point.number + 1}: ${candidateTitle(data, point.number)}`, "aria-pressed": point.number === state.candidate,
  });
  const listed = points.filter(({ number }) => shortlisted.includes(number));
  const pick = ({ target, currentTarget, clientX, clientY }) => {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const gap = (point) => Math.hypot(left + (x(point.x) * width) / 100 - clientX, top + (y(point.y) * height) / 100 - clientY);
    if (points.length && !target.matches("button")) page.update({ candidate: points.reduce((a, b) => (gap(b) < gap(a) ? b : a)).number });
  };
  const range = (axis, { name, direction }) => (points.length ? `${name}, from ${brief(axis.low * direction)} to ${brief(axis.high * direction)}` : name);
  return [make("div", { class: "menus" }, ["Across", "Up"].map((label, place) =>
    menu(label, indices.map(({ name }) => name), state.axes[place], (index) => page.update({ axes: state.axes.with(place, index) })))),
  make("div", { class: "cloud", onclick: pick },
    stretching(100, 100, {}, draw("path", { class: "crowd", d: points.map((point) => `M${x(point.x)},${y(point.y)}h0`).join("") }),
      draw("polyline", { points: best.map((point) => `${x(point.x)},${y(point.y)}`).join(" ") })),
    best.filter((point) => !listed.includes(point)).map((point) => dot(point, "skyline")),
    points.filter((point) => point.number === state.candidate && !best.includes(point) && !listed.includes(point)).map((point) => dot(point, "picked")),
    listed.map((point) => dot(point, best.includes(point) ? "listed skyline" : "listed", `${shortlisted.indexOf(point.number) + 1}`))),
  quiet(`Across: ${range(x, across)}. Up: ${range(y, up)}. Right and up are better. Orange is the skyline, and blue the results above. ${note}`)];
}

function candidateDetails(page) {
  const { data, state: { candidate } } = page;
  if (candidate === null) return make("p", { class: "empty" }, "Choose a candidate in the chart to see more of it.");
  const { indices, maps, shortlisted } = data.candidates, layout = data.results[shortlisted.indexOf(candidate)]?.map ?? maps[candidate];
  return [make("h3", {}, candidateTitle(data, candidate)), layout && plot(layout, layout.labels, `Map of candidate ${candidate + 1}`),
    quiet(indices.map(({ name, values }) => `${name} ${values[candidate] === null ? "undefined" : brief(values[candidate])}`).join(" · ")),
    page.openButton?.(candidate) ?? command(data.commands.export ? `${data.commands.export} --candidate ${candidate + 1}` : `result.candidates[${candidate}].clustering()`)];
}

const pool = (page) => make("details", { class: "pool" },
  make("summary", {}, `All ${count(page.data.candidates.counts.length)} candidates, and how to repeat this run`),
  make("div", { class: "pair" }, page.part("div", { class: "panel" }, ["axes", "candidate"], candidateChart),
    page.part("div", { class: "panel candidate", "aria-live": "polite" }, ["candidate"], candidateDetails)),
  page.data.commands.repeat && make("div", { class: "repeat" }, command(page.data.commands.repeat)));
