// The screens before a result: a place to drop a file, and what stood in a file's way.
function filePicker(live, text, attributes) {
  const onchange = ({ target }) => {
    if (target.files.length) live.upload(target.files[0]);
    target.value = "";
  };
  const input = make("input", { type: "file", hidden: "", onchange });
  return [button(text, () => input.click(), attributes), input];
}

function watchDrops(live) {
  const { element } = live, hasFiles = (event) => event.dataTransfer.types.includes("Files");
  fill(element, {
    ondragover: (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      element.classList.add("dropping");
    },
    ondragleave: ({ relatedTarget }) => element.contains(relatedTarget) || element.classList.remove("dropping"),
    ondrop: (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      element.classList.remove("dropping");
      const { files, items } = event.dataTransfer;
      if (files.length > 1 || items[0].webkitGetAsEntry()?.isDirectory) live.toolbar.say("Drop one file at a time, and no folder.");
      else live.upload(files[0]);
    },
  });
}

// Three clouds of dots, each a sunflower's spiral.
const emblem = () => draw("svg", { class: "emblem", viewBox: "0 0 200 96", "aria-hidden": true },
  [[44, 56, 34], [104, 32, 24], [154, 62, 28]].map(([x, y, nDots], cluster) => Array.from({ length: nDots }, (_, dot) => {
    const reach = 5.4 * Math.sqrt(dot + 0.5), turn = 2.4 * dot + cluster;
    return draw("circle", { cx: x + reach * Math.cos(turn), cy: y + reach * Math.sin(turn), r: 3.2 - dot / 24, fill: COLOURS[cluster], opacity: 1 - dot / 60 });
  })));

function recentWork(live) {
  const { recent } = live.view.files;
  const line = ({ key, name, nSteps }) => make("li", {}, make("div", {}, make("b", {}, name), quiet(counted(nSteps, "step"))),
    button("Forget", () => confirm(`Delete the steps taken on ${name}, and skyclust's copy of it? Your own file stays.`) && live.act("Deleting", { kind: "forget", key }),
      { class: "link", "aria-label": `Forget ${name}` }),
    button("Continue", () => live.act(`Opening ${name}`, { kind: "resume", key }), { "aria-label": `Continue ${name}` }));
  return recent.length > 0 && make("section", {}, make("h3", {}, "Earlier work"), make("ul", { class: "files panel" }, recent.map(line)));
}

function welcomeScreen(live) {
  return make("div", { class: "welcome" },
    make("div", {}, make("h1", {}, "Find the groups in your table"),
      make("p", { class: "lede" }, "See the few groupings that hold up, steer them with what you know, and keep the one you like.")),
    make("div", { class: "drop" }, emblem(), make("h2", {}, "Drop a table here"),
      quiet(`CSV, Excel, Parquet, JSON or a saved result, up to ${live.view.files.mostBytes / 1e9} GB. It stays on this computer.`),
      make("div", { class: "buttons" }, filePicker(live, "Choose a file", { class: "primary" }),
        button("Try the penguins", () => live.act("Searching the penguins", { kind: "example" })))),
    recentWork(live));
}

function problemScreen(live) {
  const { work } = live, draft = draftOf(work), search = () => live.act(`Searching ${work.name}`, searchRequest(draft));
  const asked = ["decimal", "date_order"].find((option) => work.reading && work.problem.includes(flagOf(option)));
  const answer = ([value, text]) => button(text, () => search((draft.reading[asked] = value)));
  const onsubmit = (event) => search(event.preventDefault());
  return make("div", { class: "welcome problem" },
    make("h1", {}, asked ? `One question about ${work.name}` : `No result for ${work.name} yet`),
    make("div", { class: asked ? "panel question" : "trouble", role: "alert" },
      make("p", {}, asked ? work.problem.replace(/\. [^.]*--.*$/s, ". Which is it?") : inPageWords(work.problem)),
      asked && make("div", { class: "buttons" }, Object.entries(READING[asked][1]).map(answer))),
    make("form", { class: "settings", onsubmit }, !asked && settingsFields(work, draft, asksForSetting(work.problem)),
      make("div", { class: "buttons" }, !asked && work.reading && make("button", { class: "primary" }, "Try again"),
        filePicker(live, "Choose another file", asked ? { class: "link" } : {}))),
    recentWork(live));
}

const missingTable = (live) => make("div", { class: "finding buttons" },
  make("span", {}, "This saved result is without its table, which steering and the labelled file need."),
  live.host.upload ? filePicker(live, "Add the table") : quiet("Load it with skyclust.load(path, table)."));
