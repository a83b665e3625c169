const SPLIT_STEPS = 12;

function showSupport() {
  const step = 560 / data.support.length, top = Math.max(...data.support.map(([, weight]) => weight));
  const isLabelled = (k, weight, place) => weight > 0.2 * top || place % Math.ceil(data.support.length / 20) === 0;
  byId("support").append(draw("svg", { viewBox: "0 0 600 450", role: "img", "aria-label": "Support for each k" },
    data.support.map(([k, weight], place) => {
      const x = 20 + (place + 0.5) * step, y = 410 - (380 * weight) / top, centred = { x, "text-anchor": "middle", "font-size": 13 };
      return [draw("rect", { x: x - 0.42 * step, y, width: 0.84 * step, height: 411 - y, fill: k === data.k ? "#0072b2" : "#9fb7c9" },
        draw("title", {}, `k = ${k}: ${percent(weight)}`)),
      isLabelled(k, weight, place) ? draw("text", { ...centred, y: 430 }, k) : null,
      weight > 0.2 * top ? draw("text", { ...centred, y: y - 5 }, percent(weight)) : null];
    })));
}

// Each cluster sits where most of its rows came from, so that bands seldom cross.
function showSplits({ counts, flows }) {
  const first = Math.max(0, Math.min(counts.indexOf(data.k) - SPLIT_STEPS / 2, counts.length - SPLIT_STEPS));
  const steps = flows.slice(first, first + SPLIT_STEPS), width = 1140 / Math.max(steps.length - 1, 1), parts = [];
  let before = null;
  steps.forEach((table, step) => {
    const sum = (values) => values.reduce((a, b) => a + b, 0), x = 24 + step * width;
    const sizes = table[0].map((_, own) => sum(table.map((row) => row[own]))), unit = (330 - 3 * sizes.length) / sum(sizes);
    const origin = (own) => sum(table.map((row, parent) => row[own] * (before?.tops[parent] ?? 0))) / sizes[own];
    const order = [...sizes.keys()].sort((a, b) => origin(a) - origin(b)), tops = [];
    order.reduce((y, own) => (tops[own] = y) + sizes[own] * unit + 3, 30);
    const leaving = [...(before?.tops ?? [])], arriving = [...tops];
    for (const parent of before?.order ?? []) {
      for (const own of order.filter((child) => table[parent][child])) {
        const height = table[parent][own] * unit, from = (leaving[parent] += height) - height / 2, to = (arriving[own] += height) - height / 2;
        parts.push(draw("path", { d: `M${x - width + 10},${from}C${x - width / 2},${from} ${x - width / 2},${to} ${x},${to}`,
          fill: "none", stroke: "#56b4e9", opacity: 0.4, "stroke-width": Math.max(height, 0.4) }));
      }
    }
    const fill = counts[first + step] === data.k ? "#e69f00" : "#0072b2";
    parts.push(...sizes.map((size, own) => draw("rect", { x, y: tops[own], width: 10, height: Math.max(size * unit, 1), fill })),
      draw("text", { x: x + 5, y: 18, "text-anchor": "middle", "font-size": 14 }, `k = ${counts[first + step]}`));
    before = { tops, order };
  });
  byId("splits").replaceChildren(draw("svg", { viewBox: "0 0 1200 370", role: "img", "aria-label": "Splits" }, parts));
}

function curve({ name, values, vote, remark }, counts) {
  const known = counts.map((k, place) => [k, values[place]]).filter(([, value]) => value !== null);
  const x = scale(counts, 12, 188), y = scale(known.map(([, value]) => value), 92, 8);
  return make("figure", {}, make("figcaption", {}, make("b", {}, name), vote === null ? " abstains" : ` says ${vote}`),
    draw("svg", { viewBox: "0 0 200 112", role: "img", "aria-label": `${name} over k` },
      counts.includes(vote) ? draw("line", { x1: x(vote), x2: x(vote), y1: 4, y2: 96, stroke: "#e69f00", "stroke-width": 2 }) : null,
      draw("polyline", { points: known.map(([k, value]) => `${x(k)},${y(value)}`).join(" "), fill: "none", stroke: "#0072b2", "stroke-width": 1.5 }),
      [x.low, x.high].map((k) => draw("text", { x: x(k), y: 108, "text-anchor": "middle", fill: "#59636e" }, k))),
    make("div", { class: "quiet" }, remark));
}

function showMethod() {
  const method = data.methods[byId("method").value];
  byId("tally").textContent = method.summary;
  showSplits(method);
  byId("curves").replaceChildren(...method.indices.map((index) => curve(index, method.counts)));
}

byId("advice").append(make("p", {}, data.advice));
byId("map-title").textContent = data.k > 1 ? `The ${data.k} clusters` : "The rows";
new ScatterMap(byId("map"), data.map, data.map.labels, { name: "Map of the rows" });
offer(byId("method"), data.methods.map(({ name }) => name), data.leader, showMethod);
showSupport();
showMethod();
