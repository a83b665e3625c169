// The candidates that no other equals on both indices and beats on one, from the best across downwards.
function skyline(points) {
  const members = [];
  for (const point of points.toSorted((a, b) => b.x - a.x || b.y - a.y)) {
    const last = members.at(-1);
    if (!last || point.y > last.y || (point.y === last.y && point.x === last.x)) members.push(point);
  }
  return members;
}

function showCandidates() {
  const { indices, descriptions, shortlisted, note } = data.candidates;
  const [across, up] = [byId("across"), byId("up")].map((select) => indices[select.value]);
  const points = descriptions.map((text, number) => ({ text, number }))
    .filter(({ number }) => across.values[number] !== null && up.values[number] !== null)
    .map((point) => ({ ...point, x: across.values[point.number] * across.direction, y: up.values[point.number] * up.direction }));
  const x = scale(points.map((point) => point.x), 70, 620), y = scale(points.map((point) => point.y), 350, 20);
  const best = skyline(points), dot = (point, attributes) =>
    draw("circle", { cx: x(point.x), cy: y(point.y), ...attributes }, draw("title", {}, point.text));
  const caption = (text, attributes) => draw("text", { "text-anchor": "middle", fill: "#59636e", ...attributes }, text);
  byId("candidates").replaceChildren(draw("svg", { viewBox: "0 0 640 400", role: "img", "aria-label": "All candidates" },
    points.map((point) => dot(point, { r: 2.5, fill: "#8c959f", opacity: 0.55 })),
    draw("polyline", { points: best.map((point) => `${x(point.x)},${y(point.y)}`).join(" "), fill: "none", stroke: "#e69f00" }),
    best.map((point) => dot(point, { r: 4.5, fill: "#e69f00", class: "skyline" })),
    points.filter(({ number }) => shortlisted.includes(number)).map((point) => [dot(point, { r: 9, fill: "#0072b2" }),
      caption(shortlisted.indexOf(point.number) + 1, { x: x(point.x), y: y(point.y) + 4, fill: "white", "pointer-events": "none" })]),
    points.length ? ["low", "high"].map((end) => [caption(brief(x[end] * across.direction), { x: x(x[end]), y: 375 }),
      caption(brief(y[end] * up.direction), { x: 36, y: y(y[end]) + 4 })]) : null,
    caption(`${across.name}, better →`, { x: 345, y: 390 }),
    caption(`${up.name}, better →`, { transform: "rotate(-90)", x: -185, y: 18 })));
  byId("pool-help").textContent =
    `${count(points.length)} candidates. Orange: the skyline, which nothing beats on both. Blue: the results above. ${note}`;
}
