function choose(position) {
  document.querySelectorAll(".card > button").forEach((button, own) => button.setAttribute("aria-pressed", own === position));
  showChosen(position);
}

function card(result, position) {
  const thumbnail = make("div"), sizes = result.clusters.map(({ size }) => size);
  new ScatterMap(thumbnail, result.map, result.map.labels, { name: `Thumbnail of ${result.title}`, small: true });
  const listed = sizes.slice(0, 6).map(count).join(" · ") + (sizes.length > 6 ? " …" : "");
  return make("article", { class: "card", onclick: () => choose(position) },
    make("button", { type: "button" }, `#${position + 1}: ${result.title}`),
    thumbnail,
    make("div", { class: "sizes" }, [...sizes, result.nOthers].map((size, label) =>
      make("span", { style: `flex:${size};background:${colourOf(label < sizes.length ? label : -1)}` }))),
    make("div", { class: "quiet" }, stabilityWord(result), ` ${listed} rows`, result.nOthers ? `, ${count(result.nOthers)} ${result.others}` : null),
    make("div", { class: "quiet" }, result.remarks.join(" ")),
    make("code", { title: "Run this to search for more like it" }, result.refine));
}

data.cells = new Map(data.cells);
const numbered = data.results.map((result, position) => `#${position + 1}: ${result.title}`);
byId("advice").append(
  make("p", {}, data.hasStructure ? "Start with " : "If you need segments anyway, start with ", make("b", {}, data.results[0].title), "."),
  numbered.length > 1 ? make("p", {}, `${data.hasStructure ? "Also defensible" : "Other ways to cut it"}: ${numbered.slice(1, 6).join("; ")}.`) : "");
byId("cards").append(...data.results.map(card));
byId("compare").hidden = numbered.length < 2;
offer(byId("left"), numbered, 0, showComparison);
offer(byId("right"), numbered, Math.min(1, numbered.length - 1), showComparison);
["across", "up"].forEach((id, place) => offer(byId(id), data.candidates.indices.map(({ name }) => name), place, showCandidates));
byId("command").textContent = data.command;
choose(0);
showComparison();
showCandidates();
