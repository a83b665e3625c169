// The files that `skyclust export` writes, and the Python that repeats the work.
const DIALECTS = { sqlite: "SQLite", duckdb: "DuckDB", postgres: "PostgreSQL" };

async function fetchFile(page, name) {
  const { live } = page, answer = await page.step(`Writing ${name}`, { kind: "file", name, ...live.choices });
  const stem = live.work.name?.replace(/(\.\w{1,8})+$/, "");
  if (answer) download(stem ? `${stem}-${name}` : name, "application/octet-stream", [answer.file]);
}

function fileList(page) {
  const { work, choices } = page.live, dialects = Object.keys(DIALECTS);
  const line = (title, name, about, control) => name && make("li", {},
    make("div", {}, make("b", {}, title), quiet(about)), control,
    button("Download", () => fetchFile(page, name), { "aria-label": `Download ${title}` }));
  return make("ul", { class: "files" },
    line("Labels", work.labelsFile, `Your table, with each row's ${page.data.noun} and its name`),
    line("Model", "model.skyclust", "Labels new rows, with skyclust assign"),
    line("SQL", "clusters.sql", "Labels rows in your database",
      menu("for", Object.values(DIALECTS), dialects.indexOf(choices.dialect), (place) => (choices.dialect = dialects[place]))),
    line("Summary", "summary.html", "One page, to print or send"));
}

function downloads(page) {
  const { live } = page, { choices } = live;
  const noRows = make("input", { type: "checkbox", checked: choices.includeRows ? null : "", onchange: ({ target }) => (choices.includeRows = !target.checked) });
  const python = () => command(`${live.work.python}\nchosen = result[${page.state.chosen}]`);
  return make("section", { class: "handover" }, heading("Take it with you", "Each file has your names and edits."),
    make("div", { class: "pair" },
      make("div", { class: "panel" }, fileList(page),
        make("div", { class: "buttons" }, button("Download all as ZIP", () => fetchFile(page, "export.zip"), { class: "primary" }),
          button("Full report", () => fetchFile(page, "report.html"), { class: "link" }),
          button("Saved result", () => fetchFile(page, "result.skyclust"), { class: "link" })),
        make("label", { class: "quiet check" }, noRows, "Leave rows of the table out of the summary and the report")),
      make("div", { class: "panel python" }, make("h3", {}, "The same in Python"), live.following("div", {}, python),
        quiet("Then chosen.labels, chosen.predict(new_table, names=True) or chosen.sql()."))));
}
