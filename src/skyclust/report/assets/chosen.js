const FIRST_COLUMNS = 12, LISTED_ROWS = 12;
const nameOf = (result, label) => (label < 0 ? result.others : result.clusters[label].name);
const stabilityWord = (owner) =>
  make("span", { class: `word ${owner.stability_word}`, title: `Jaccard similarity over refits: ${owner.stability.toFixed(2)}` },
    owner.stability_word);
const rowNumbers = (rows) => rows.map((row) => count(row + 1)).join(", ");

function describeRow(result, row) {
  const cells = result.columns.filter(({ name }) => data.cells.has(name)).slice(0, 6)
    .map(({ name }) => `${name}: ${data.cells.get(name)[row] || "blank"}`);
  return [`Row ${count(data.rows[row] + 1)}: ${nameOf(result, result.map.labels[row])}`, ...cells].join("\n");
}

function showSelection(result, rows) {
  const groups = [...Map.groupBy(rows, (row) => result.map.labels[row])].sort((a, b) => b[1].length - a[1].length);
  const tally = groups.slice(0, 4).map(([label, own]) => `${count(own.length)} ${label < 0 ? result.others : `in cluster ${label}`}`);
  const listed = data.includesRows ? ` Rows ${rowNumbers(rows.slice(0, LISTED_ROWS).map((row) => data.rows[row]))}` : "";
  byId("selection").textContent = rows.length
    ? `${count(rows.length)} selected: ${tally.join(", ")}.${listed}${rows.length > LISTED_ROWS && listed ? ", …" : ""}` : "";
  document.querySelectorAll(".cluster button").forEach((button) => button.setAttribute("aria-pressed", false));
}

function showProfile(result, all) {
  const cell = ({ text, contrast, isNumber }) => {
    const strength = Math.min(Math.abs(contrast) * (isNumber ? 0.3 : 0.8), 0.5);
    const arrow = isNumber && Math.abs(contrast) >= 0.4 ? (contrast > 0 ? "▲ " : "▼ ") : "";
    return make("td", { style: `background:rgb(${contrast > 0 ? "230 159 0" : "86 180 233"} / ${strength})` }, arrow, text);
  };
  byId("profile").replaceChildren(
    make("thead", {}, make("tr", {}, make("th", {}, "Column"), make("th", {}, "Separates"),
      result.clusters.map(({ number, name }) => make("th", { scope: "col" }, swatch(number), `${number}: ${name}`)),
      make("th", {}, "Whole table"))),
    make("tbody", {}, result.columns.slice(0, all ? undefined : FIRST_COLUMNS).map((column, place) => make("tr", {},
      make("th", { scope: "row" }, column.name, column.is_used ? null : make("span", { class: "quiet" }, " (not used)")),
      make("td", {}, make("meter", { value: column.separation, "aria-hidden": true }), ` ${percent(column.separation)}`),
      result.clusters.map((cluster) => cell(cluster.profile[place])), make("td", {}, column.overall)))));
  const more = byId("more-columns");
  more.hidden = all || result.columns.length <= FIRST_COLUMNS;
  more.textContent = `Show ${result.columns.length - FIRST_COLUMNS} more columns`;
  more.onclick = () => showProfile(result, true);
}

// A spreadsheet would run a cell that starts like a formula.
const csvCell = (text) => `"${(/^\s*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;

async function downloadLabels(result, number) {
  const names = result.clusters.map(({ name }) => csvCell(name));
  let lines = [`clustering_${number},name`, ...result.clusters.map((_, label) => `${label},${names[label]}`)];
  if (result.packedLabels) {
    const packed = new Blob([Uint8Array.from(atob(result.packedLabels), (letter) => letter.charCodeAt(0))]);
    const bytes = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
    const labels = result.nClusters < 128 ? new Int8Array(bytes) : new Int32Array(bytes);
    lines = [`row,clustering_${number},name`].concat(Array.from(labels, (label, row) => `${row + 1},${label},${label < 0 ? "noise" : names[label] ?? ""}`));
  }
  const href = URL.createObjectURL(new Blob([lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  make("a", { href, download: `clustering_${number}.csv` }).click();
}

function clusterEntry(result, cluster, map) {
  const { number, rule } = cluster;
  const highlight = ({ currentTarget: button }) => {
    const wasOn = button.getAttribute("aria-pressed") === "true";
    map.select(wasOn ? [] : [...map.labels.keys()].filter((row) => map.labels[row] === number));
    button.setAttribute("aria-pressed", !wasOn);
  };
  const rename = (event) => {
    cluster.name = event.target.value;
    showProfile(result, byId("more-columns").hidden);
    showCounts();
  };
  return make("div", { class: "cluster" },
    make("div", {},
      make("button", { type: "button", "aria-pressed": false, "aria-label": `Highlight cluster ${number}`, onclick: highlight },
        swatch(number), number),
      make("input", { value: cluster.name, "aria-label": `Name of cluster ${number}`, oninput: rename }),
      stabilityWord(cluster)),
    make("div", {}, `${count(cluster.size)} rows (${percent(cluster.size / data.nRows)}). Rule: `, make("b", {}, rule.text)),
    make("div", { class: "quiet" },
      `The rule covers ${percent(rule.coverage)} of the cluster, and ${percent(rule.precision)} of the rows that meet it belong.`,
      cluster.typical_rows.length ? ` Typical rows: ${rowNumbers(cluster.typical_rows)}.` : null,
      cluster.borderline_rows.length ? ` Borderline: ${rowNumbers(cluster.borderline_rows)}.` : null));
}

function showChosen(position) {
  const result = data.results[position];
  byId("chosen-title").textContent = `#${position + 1}: ${result.title}`;
  byId("chosen-about").textContent = [...result.remarks, `Found as ${result.description}.`].join(" ");
  const map = new ScatterMap(byId("map"), result.map, result.map.labels, {
    name: `Map of ${result.title}`,
    describe: (row) => (data.includesRows ? describeRow(result, row) : nameOf(result, result.map.labels[row])),
    onSelect: (rows) => showSelection(result, rows),
  });
  byId("map-help").textContent = [
    result.map.axes ? "" : "A projection chosen to show these groups.",
    data.includesRows && data.rows.length < data.nRows ? `It shows ${count(data.rows.length)} of ${count(data.nRows)} rows.` : "",
    "Point at a row to read it, and drag to select. Keys: ← → step through rows, Enter selects, Esc clears.",
  ].join(" ");
  byId("cluster-count").textContent = result.clusters.length > 4 ? `${result.clusters.length} of ${count(result.nClusters)} clusters are listed. Scroll for more.` : "";
  byId("clusters").replaceChildren(...result.clusters.map((cluster) => clusterEntry(result, cluster, map)));
  byId("download").textContent = result.packedLabels ? "Download labels with these names" : "Download these names";
  byId("download-help").textContent = result.packedLabels ? "Type over a name to change it."
    : "The labels are not in this file. Join the names to them by cluster number.";
  byId("download").onclick = () => downloadLabels(result, position + 1);
  showSelection(result, []);
  showProfile(result, false);
}
