const noteList = (notes, isOpen) => notes.length > 0 && make("details", { class: "notes", open: isOpen ? "" : null },
  make("summary", {}, `What was done to the table (${notes.length})`), make("ul", {}, notes.map((note) => make("li", {}, note))));

function masthead({ table, nRows, notes, title }, hasRows, ...advice) {
  return make("header", { class: "masthead" },
    make("p", { class: "source" }, make("b", {}, "skyclust"), table && make("span", {}, table), make("span", {}, counted(nRows, "row"))),
    make("h1", {}, title), advice,
    make("div", { class: "small-print" },
      noteList(notes, notes.length <= 3),
      make("p", { class: "quiet privacy" }, hasRows
        ? "This file contains rows of your data. To share it without them, use --no-rows, or include_rows=False in Python."
        : "This file contains no rows of your data, and nothing that rests on fewer than five.")));
}

const numbered = ({ number }, title) => [make("span", { class: "rank" }, `#${number}`), " ", title];

function resultCard(page, position) {
  const { result, title, groups, groupOf } = page.view(position), sizes = groups.map(({ size }) => size);
  const choose = () => page.update({ chosen: position, selection: null, allColumns: false });
  return make("article", { class: "card", onclick: choose },
    plot(result.map, result.map.labels.map(groupOf), `Thumbnail of ${title}`, { small: true }), sizeBar(sizes, result.nOthers),
    make("button", { type: "button", "aria-pressed": position === page.state.chosen, "data-key": `card ${position}` }, numbered(result, title)),
    make("div", { class: "facts" }, result.badges.map(badge)), quiet(result.remarks.join(" ")));
}

function chosenHeading(page) {
  const { result, title } = page.view();
  return heading(numbered(result, title), `Found as ${result.description}${result.isEdited ? ", after edits" : ""}. `,
    make("span", { class: "help" }, "Type over a name to change it."));
}

const finding = ({ outcome }) => outcome && make("p", { class: "finding" }, outcome.finding,
  ` Over the whole table, the ${outcome.title} is ${outcome.overall.text}.`);

// The live page has its own forms of the `parts` that a report fills with commands.
function shortlistPage(page, parts = {}) {
  const { data } = page, { outcome } = data, edits = ["chosen", "merges", "names"];
  return [
    parts.masthead ?? masthead(data, data.rows, finding(data)),
    page.part("section", { class: "cards", "aria-label": "The results" }, ["chosen", "merges"],
      () => data.results.map((_, position) => resultCard(page, position))),
    make("section", { class: "chosen" }, make("div", { class: "headline" }, page.part("div", {}, ["chosen", "merges"], chosenHeading), parts.steering),
      make("div", { class: "workspace" }, picture(page, parts.naming), page.part("div", { class: "clusters" }, [...edits, "selection"], groupCards))),
    page.part("section", {}, [...edits, "allColumns"], profile),
    data.rows && members(page),
    parts.handover ?? page.part("section", { class: "handover" }, edits, handover),
    data.results.length > 1 && page.part("section", { class: "compare" }, ["compared", "merges", "names"], comparison),
    parts.pool ?? pool(page),
    make("section", {}, heading("What the words mean"),
      glossary(data.noun, data.results, ["Rule", "Separates", "Typical, borderline", "Noise", "AMI", ...(outcome ? ["Interval"] : []), "Skyline"])),
  ];
}
