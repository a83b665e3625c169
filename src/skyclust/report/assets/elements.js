"use strict";
// Text reaches the page only as text nodes and attributes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child !== null));
  return element;
}
const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (number) => number.toLocaleString("en-US");
const brief = (number) => count(Number(number.toPrecision(3)));
// Rounding must not turn "almost all" into "all".
const percent = (share) => `${share > 0.995 && share < 1 ? 99 : Math.round(100 * share)}%`;
const colourOf = (cluster) => (cluster < 0 ? data.noiseColour : data.colours[cluster % data.colours.length]);
const shapeOf = (cluster) => (cluster < 0 ? 0 : Math.floor(cluster / data.colours.length) % 5);
const swatch = (cluster) =>
  make("span", { style: `color:${colourOf(cluster)}`, "aria-hidden": true }, "●■▲◆▼"[shapeOf(cluster)], " ");

function scale(values, from, to) {
  const low = Math.min(...values), high = Math.max(...values);
  const place = (value) => (high > low ? from + ((value - low) / (high - low)) * (to - from) : (from + to) / 2);
  return Object.assign(place, { low, high });
}

function offer(select, texts, chosen, onChange) {
  select.replaceChildren(...texts.map((text, value) => make("option", { value }, text)));
  select.value = chosen;
  select.addEventListener("change", onChange);
}

byId("notes").append(...data.notes.map((note) => make("li", {}, note)));
byId("changes").hidden = !data.notes.length;
byId("privacy").textContent = data.includesRows
  ? "This file contains rows of your data. To share it without them, use --no-rows, or include_rows=False in Python."
  : "This file contains no rows of your data. Maps show areas that hold several rows.";
