// Text reaches the page only as text nodes and attributes, never as markup.
function fill(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...children.flat(4).filter((child) => child || child === 0));
  return element;
}
const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (values) => values.reduce((total, value) => total + value, 0);
// A page without rows has null for a count of one to four.
const count = (number) => (number === null ? "<5" : number.toLocaleString("en-US"));
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const brief = (number) => count(Number(number.toPrecision(3)));
const capital = (word) => word[0].toUpperCase() + word.slice(1);
// Rounding must not turn a few into none, or almost all into all.
const percent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;

const colourOf = (cluster) => (cluster < 0 ? NOISE_COLOUR : COLOURS[cluster % COLOURS.length]);
const shapeOf = (cluster) => (cluster < 0 ? 5 : Math.floor(cluster / COLOURS.length) % 5);
const swatch = (cluster) =>
  make("span", { class: "swatch", style: `color:${colourOf(cluster)}`, "aria-hidden": true }, "●■▲◆▼✕"[shapeOf(cluster)]);

function scale(values, from, to) {
  const low = Math.min(...values), high = Math.max(...values);
  const place = (value) => (high > low ? from + ((value - low) / (high - low)) * (to - from) : (from + to) / 2);
  return Object.assign(place, { low, high });
}

// `data-key` names a control across renders, so that it keeps the focus.
const button = (text, onclick, attributes = {}) =>
  make("button", { type: "button", onclick, "data-key": attributes["aria-label"] ?? text, ...attributes }, text);
const breakable = (name) => name.split(/(?<=[_./])|(?<=\p{Ll})(?=\p{Lu})/u).map((piece) => [piece, make("wbr")]);
const quiet = (...children) => make("p", { class: "quiet" }, children);
const scrolling = (name, child) => make("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": name }, child);
const heading = (title, ...about) => make("div", { class: "heading" }, make("h2", {}, title), about.length ? quiet(about) : null);

// Without autocomplete, Back would restore an earlier choice behind the state's back.
function menu(label, texts, chosen, onChoice) {
  const onchange = ({ target }) => onChoice(target.selectedIndex);
  return make("label", { class: "menu" }, make("span", {}, label),
    make("select", { autocomplete: "off", "aria-label": label, "data-key": label, onchange },
      texts.map((text, place) => make("option", { selected: place === chosen ? "" : null }, text))));
}

// A list under its summary, which closes on Escape and when the focus goes elsewhere.
function dropDown(kind, summary) {
  const element = make("details", { class: kind }, summary, make("div", { onmousedown: (event) => event.preventDefault() }));
  return fill(element, {
    onfocusout: ({ relatedTarget }) => element.contains(relatedTarget) || (element.open = false),
    onkeydown: ({ key }) => {
      if (key !== "Escape") return;
      summary.focus();
      element.open = false;
    },
  });
}

function command(text) {
  const code = make("code", {}, text);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code);
    target.textContent = await navigator.clipboard?.writeText(text).then(() => "Copied", () => null) ?? "Selected";
  };
  return make("div", { class: "command" }, code, button("Copy", copy, { "data-key": null }));
}

function download(name, type, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
