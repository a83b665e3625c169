const countsNoun = ({ k }) => (k > 1 ? "cluster" : "segment");

function supportChart(page) {
  const { support, likely, k: answer } = page.data, shown = page.state.k ?? answer, top = Math.max(...support.map(([, weight]) => weight));
  // The long tails would leave each bar too narrow to read or tap.
  const bars = support.filter(([k]) => k >= likely[0].k - 3 && k <= Math.max(8, likely.at(-1).k + 2));
  const rest = 1 - sum(bars.map(([, weight]) => weight));
  const bar = ([k, weight]) => {
    const isLikely = likely.some((own) => own.k === k);
    return make(isLikely ? "button" : "div", {
      class: k === answer ? "answer" : null, title: `k = ${k}: ${percent(weight)}`, "data-key": `k ${k}`,
      ...(isLikely && { type: "button", "aria-label": `k = ${k}: ${percent(weight)} support`, "aria-pressed": k === shown, onclick: () => page.update({ k }) }),
    }, weight > 0.2 * top && make("small", {}, percent(weight)), make("i", { style: `height:${(82 * weight) / top}%` }),
    make("span", {}, k));
  };
  return [make("h3", {}, "Support for each k"), make("div", { class: "support" }, bars.map(bar)), quiet(`Choose a darker bar to see its ${countsNoun(page.data)}s.`,
    rest >= 0.005 && ` All other numbers together have ${percent(rest)}.`)];
}

function likelyClusters({ data, state }) {
  const { k, map, sizes, nNoise } = data.likely.find((own) => own.k === (state.k ?? data.k));
  return [make("h3", {}, k > 1 ? `${k} ${countsNoun(data)}s${k === data.k ? ", the answer" : ""}` : "The rows"),
    plot(map, map.labels, `Map for k = ${k}`), sizeBar(sizes, nNoise),
    make("p", { class: "likely-sizes" }, `${sizes.map(count).join(" · ")} rows`, nNoise !== 0 && `, and ${count(nNoise)} noise`, data.nSearched < data.nRows && ` of the ${count(data.nSearched)} searched`),
    quiet(mapCaption(map, data.nRows))];
}

// Each cluster sits where most of its rows came from, so that bands seldom cross.
function splitChart({ data }) {
  const steps = data.likely, width = 1100 / (steps.length - 1), parts = [];
  let before = null;
  steps.forEach(({ k, sizes, flows }, step) => {
    const x = 45 + step * width, unit = (250 - 3 * sizes.length) / data.nSearched, tops = [];
    const origin = (own) => (before ? sum(flows.map((row, parent) => row[own] * before.tops[parent])) / (sizes[own] ?? 1) : own);
    const order = [...sizes.keys()].sort((a, b) => origin(a) - origin(b));
    order.reduce((y, own) => (tops[own] = y) + sizes[own] * unit + 3, 34);
    const leaving = [...(before?.tops ?? [])], arriving = [...tops];
    for (const parent of before?.order ?? []) {
      for (const own of order.filter((child) => flows[parent][child])) {
        const height = flows[parent][own] * unit, from = (leaving[parent] += height) - height / 2, to = (arriving[own] += height) - height / 2;
        parts.push(draw("path", { d: `M${x - width + 12},${from}C${x - width / 2},${from} ${x - width / 2},${to} ${x},${to}`,
          fill: "none", stroke: colourOf(own), opacity: 0.22, "stroke-width": Math.max(height, 0.4) }));
      }
    }
    parts.push(sizes.map((size, own) => draw("rect", { x, y: tops[own], width: 12, height: Math.max(size * unit, 1), fill: colourOf(own) })),
      draw("text", { x: x + 6, y: 20, "text-anchor": "middle", "font-size": 15, "font-weight": k === data.k ? 700 : 400 }, `k = ${k}`));
    before = { tops, order };
  });
  return scrolling("Splits", draw("svg", { class: "splits", viewBox: "0 0 1200 296", role: "img", "aria-label": "Splits" }, parts));
}

function indexCurve({ name, values, vote, remark }, counts) {
  const known = counts.map((k, place) => [k, values[place]]).filter(([, value]) => value !== null);
  const x = scale(counts, 12, 188), y = scale(known.map(([, value]) => value), 82, 8);
  return make("figure", { class: "panel" }, make("figcaption", {}, make("b", {}, name), vote === null ? " abstains" : ` says ${vote}`),
    draw("svg", { viewBox: "0 0 200 102", role: "img", "aria-label": `${name} over k` },
      counts.includes(vote) && draw("line", { x1: x(vote), x2: x(vote), y1: 4, y2: 86, stroke: COLOURS[1], "stroke-width": 2 }),
      draw("polyline", { points: known.map(([k, value]) => `${x(k)},${y(value)}`).join(" "), fill: "none", stroke: COLOURS[0], "stroke-width": 1.5 }),
      [x.low, x.high].map((k) => draw("text", { x: x(k), y: 99, "text-anchor": "middle", "font-size": 11, fill: FAINT_INK }, k))),
    quiet(remark));
}

function indexVotes(page) {
  const { methods, leader } = page.data, chosen = page.state.method ?? leader, { indices, counts, summary } = methods[chosen];
  return [make("div", { class: "bar" }, heading("What the indices say", summary),
    menu("Method", methods.map(({ name }) => name), chosen, (method) => page.update({ method }))),
  make("div", { class: "votes" }, indices.map((index) => indexCurve(index, counts)))];
}

const countsPage = (page) => [
  masthead(page.data, page.data.includesRows, make("p", {}, page.data.advice)),
  make("section", { class: "pair" }, page.part("div", { class: "panel" }, ["k"], supportChart), page.part("div", { class: "panel likely" }, ["k"], likelyClusters)),
  page.data.likely.length > 1 && make("section", {},
    heading("How the likely answers relate", `Each bar is a ${countsNoun(page.data)}, as tall as its share of the rows.`), splitChart(page)),
  page.part("section", {}, ["method"], indexVotes),
  make("section", {}, heading("What the words mean"), glossary(countsNoun(page.data), [], ["Support", "Index", "Noise"])),
];
