// Small pictures. They stretch with their box, so any text is HTML beside them.
const stretching = (width, height, attributes, ...children) =>
  draw("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": true, ...attributes }, children);

const sizeBar = (sizes, nOthers = 0) => make("div", { class: "sizes", "aria-hidden": true },
  [...sizes, nOthers].map((size, label) =>
    size !== 0 && make("span", { style: `flex:${size ?? 1};background:${colourOf(label < sizes.length ? label : -1)}` })));

const histogram = (heights, fill) => stretching(heights.length, 9, { class: "bars" },
  draw("path", { fill, d: [...heights].map((height, bin) => `M${bin},9v${-height}h.88v${height}z`).join("") }));

// A dot with its interval, on a scale that all clusters share, and a line at the whole table's value.
function intervalChart(estimate, { result }, overall, colour) {
  const ends = result.clusters.flatMap(({ outcome }) => (outcome ? [outcome.low ?? outcome.value, outcome.high ?? outcome.value] : []));
  const x = scale([...ends, overall.value], 3, 97), { value, low, high } = estimate;
  return make("span", { class: "interval", style: `color:${colour}`, "aria-hidden": true },
    make("i", { class: "overall", style: `left:${x(overall.value)}%` }),
    make("i", { class: "range", style: `left:${x(low ?? value)}%;right:${100 - x(high ?? value)}%` }),
    make("i", { class: "value", style: `left:${x(value)}%` }));
}

function curveChart({ result, groupOf }, highlighted = null) {
  const { steps, ticks, lines } = result.curves, last = steps.length - 1;
  const points = (line) => line.flatMap((value, step) => (value === null ? [] : `${step},${1000 - value}`));
  const paths = lines.map(([low, median, high], label) => {
    const colour = colourOf(groupOf(label));
    return draw("g", { opacity: highlighted === null || highlighted === groupOf(label) ? 1 : 0.15 },
      draw("polygon", { points: [...points(low), ...points(high).reverse()].join(" "), fill: colour, opacity: 0.16 }),
      draw("polyline", { points: points(median).join(" "), stroke: colour }));
  });
  const named = [...new Set([0, 1, 2, 3, 4].map((quarter) => Math.round((quarter * last) / 4)))];
  return make("div", { class: "curves", role: "img", "aria-label": `Curves from ${steps[0]} to ${steps[last]}` },
    ticks.map(([at, text]) => make("span", { class: "level", style: `bottom:${at / 10}%` }, make("span", {}, text))),
    stretching(last, 1000, {}, paths),
    named.map((step) => make("span", { class: "step", style: `left:${(100 * step) / last}%;translate:${(-100 * step) / last}%` }, steps[step])));
}
const CURVE_CAPTION = "Each line is a median, and its band holds the middle half of the rows.";
