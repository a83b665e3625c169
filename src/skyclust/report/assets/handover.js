// A spreadsheet would run a cell that starts like a formula.
const csvCell = (text) => `"${(/^\s*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
const shellWord = (word) => (/^[\w.,=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

async function downloadLabels(page) {
  await page.ready;
  const { result, groups, groupOf, position } = page.view(), { everyone } = page.rows, column = `clustering_${result.number}`;
  const names = groups.map(({ name }) => csvCell(name));
  const labelled = (label) => (label in result.clusters ? `${groupOf(label)},${names[groupOf(label)]}` : `${label},`);
  const lines = everyone
    ? [`row,${everyone.names ? "row_name," : ""}${column},name`].concat(Array.from(everyone.labels[position], (label, row) =>
      `${everyone.numbers[row]},${everyone.names ? `${csvCell(everyone.names[row] ?? "")},` : ""}${labelled(label)}`))
    : [`${column},name`, ...result.clusters.map((_, label) => `${label},${names[groupOf(label)]}`)];
  // Without the byte order mark, Excel reads accents as other letters.
  download(`${column}.csv`, "text/csv", ["\ufeff", lines.join("\r\n"), "\r\n"]);
}

// What repeats the reader's names and merges outside the page.
function exportCommand({ commands }, { result, position, groups }) {
  const merged = groups.filter(({ members }) => members.length > 1);
  const named = groups.filter(({ name, parts }) => parts.length > 1 || name !== parts[0].name);
  if (commands.export) {
    return [commands.export, "--clustering", result.number, ...merged.map(({ key }) => `--merge ${key}`),
      ...named.map(({ members, name }) => `--name ${shellWord(`${members[0]}=${name}`)}`)].join(" ");
  }
  const text = JSON.stringify, pairs = named.map(({ members, name }) => `${members[0]}: ${text(name)}`);
  const merges = merged.map(({ name, parts }) => `.merge([${[name, ...parts.slice(1).map((part) => part.name)].map((own) => text(own)).join(", ")}])`);
  return `chosen = result[${position}]${pairs.length ? `.rename({${pairs.join(", ")}})` : ""}${merges.join("")}`;
}

function handover(page) {
  const { data, host } = page, view = page.view();
  return [heading("Take it with you", "Your names and merges stay in this browser, and go into each of these."),
    make("div", { class: "ways" },
      make("div", { class: "panel" }, make("h3", {}, "From this page"),
        make("div", { class: "buttons" },
          button(data.everyone ? "Download labels" : "Download names", () => downloadLabels(page), { class: "primary" }),
          host.saveCopy && button("Save a copy", () => host.saveCopy(page.state)), button("Print", () => print())),
        quiet(data.everyone ? "Labels come as CSV, with the file's own row numbers." : `The labels are not in this file. Join the names to them by ${data.noun} number.`,
          host.saveCopy && " A copy is this page with your names in it, to keep or send.")),
      make("div", { class: "panel" }, make("h3", {}, "For next month's data"), command(exportCommand(data, view)),
        quiet(data.commands.export ? "This writes the named labels, a model that labels new rows, SQL and a one-page summary."
          : "Then chosen.predict(new_table, names=True), chosen.sql(), chosen.save(path) or chosen.report(path)."),
        make("h3", {}, "To search for more like it"), command(data.commands.refine[view.position]),
        quiet(`To steer by pointing and naming rows, use ${data.commands.export ? "skyclust app" : "result.widget()"}.`)))];
}
