// How the file is read, and what each column is for.
const READING = {
  decimal: ["Decimal mark", { ".": "Point: 1,234.5", ",": "Comma: 1.234,5" }],
  date_order: ["Dates", { dmy: "Day first: 31/12/2024", mdy: "Month first: 12/31/2024" }],
  delimiter: ["Delimiter", { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces" }],
  encoding: ["Encoding", "text"],
  sheet: ["Sheet", "text"],
  header: ["Header rows", "number"],
  skip: ["Lines to skip", "number"],
  transpose: ["Things to group", { true: "One in each column" }],
};
const ROLE_WORDS = { boolean: "yes or no", ordinal: "ordered scale", tags: "several options", time: "time of day", name: "row name", ignore: "ignore" };
const DESCRIBES = "describes", GROUP_BY = "One row for each";
const roleWord = (role) => ROLE_WORDS[role] ?? role;
const flagOf = (option) => `--${option.replace("_", "-")}`;

const asksForSetting = (message) => [...Object.keys(READING), "group_by"].some((option) => message.includes(flagOf(option)));

// Messages name the options of the command, and here those are controls.
function inPageWords(message) {
  const plain = message.replace(/,? or in Python with read_table\(\w+=\.\.\.\)/, "").replace(" dmy or mdy", "")
    .replace(/group_by=.*? \(--group-by\)/, `“${GROUP_BY}” under Columns`);
  return Object.entries(READING).reduce((text, [option, [label]]) => text.replaceAll(flagOf(option), `the setting “${label}”`), plain);
}

function choice(name, pairs, value, onChoice) {
  return make("select", { "aria-label": name, autocomplete: "off", onchange: ({ target }) => onChoice(pairs[target.selectedIndex][0]) },
    pairs.map(([own, text]) => make("option", { selected: own === value ? "" : null }, text)));
}

const field = (label, control, about) => make("label", { class: "field" }, make("span", {}, label), control, about && make("small", {}, about));

function draftOf({ options, reading, columns }) {
  const unlisted = options.columns ? columns.map(({ name }) => name).filter((name) => !options.columns.includes(name)) : [];
  return { reading: { ...reading }, outcome: options.outcome, groupBy: options.group_by, roles: new Map(Object.entries(options.roles ?? {})), exclude: new Set([...(options.exclude ?? []), ...unlisted]) };
}

const searchRequest = ({ reading, outcome, groupBy, roles, exclude }) =>
  ({ kind: "explore", reading, options: { outcome, group_by: groupBy, roles: Object.fromEntries(roles), exclude: [...exclude] } });

function readingFields(draft) {
  return make("div", { class: "fields" }, Object.entries(READING).map(([option, [label, kind]]) => field(label, typeof kind === "string"
    ? make("input", { type: kind, min: 0, placeholder: "Automatic", value: draft.reading[option] ?? "", oninput: ({ target: { value } }) => (draft.reading[option] = kind === "number" && value ? Number(value) : value) })
    : choice(label, [["", "Automatic"], ...Object.entries(kind)], `${draft.reading[option]}`, (value) => (draft.reading[option] = value === "true" || value)))));
}

function columnRow({ roles, options }, draft, { name, samples, role }) {
  const isSet = draft.roles.has(name) || draft.exclude.has(name), wasSet = Object.hasOwn(options.roles ?? {}, name) || options.exclude?.includes(name) || name === options.outcome;
  const found = wasSet || role === "" ? "Automatic" : `Automatic: ${role === null ? "set aside" : roleWord(role)}`;
  const pairs = [["", found], [DESCRIBES, "Only describe the groups"], ...roles.map((own) => [own, capital(roleWord(own))])];
  const row = make("tr", { class: isSet ? "set" : null });
  const onChoice = (value) => {
    draft.roles.delete(name);
    draft.exclude.delete(name);
    if (value === DESCRIBES) draft.exclude.add(name);
    else if (value) draft.roles.set(name, value);
    row.classList.toggle("set", Boolean(value));
  };
  return fill(row, {}, [make("th", { scope: "row" }, breakable(name)), make("td", { class: "samples" }, samples.join(" · ")),
    make("td", {}, choice(`Role of ${name}`, pairs, draft.exclude.has(name) ? DESCRIBES : draft.roles.get(name), onChoice))]);
}

function settingsFields(work, draft, isReadingOpen) {
  const { columns, nColumns } = work;
  const column = (label, key, none, about) => {
    const names = new Set([...columns.map(({ name }) => name), ...(draft[key] ? [draft[key]] : [])]);
    return field(label, choice(label, [["", none], ...[...names].map((name) => [name, name])], draft[key], (name) => (draft[key] = name)), about);
  };
  return [columns.length > 0 && [
    make("div", { class: "fields two" }, column("Outcome", "outcome", "None", "What the groups should differ in, such as churn."),
      column(GROUP_BY, "groupBy", "Row of the file", "For a log: group customers, not purchases.")),
    scrolling("Columns", make("table", { class: "roles" },
      make("thead", {}, make("tr", {}, ["Column", "Looks like", "Role"].map((name) => make("th", { scope: "col" }, name)))),
      make("tbody", {}, columns.map((own) => columnRow(work, draft, own))))),
    nColumns > columns.length && quiet(`These are the first ${count(columns.length)} of ${count(nColumns)} columns.`)],
  work.reading && make("details", { class: "reading", open: isReadingOpen ? "" : null }, make("summary", {}, "How the file is read"), readingFields(draft))];
}

// A note that asks for a setting, with the shortest way to give it.
function settingAdvice(live, note) {
  const key = live.work.columns.find(({ name }) => note.includes(`one row for each ${name}, use group_by=`))?.name;
  const group = () => live.act(`Grouping by ${key}`, searchRequest({ ...draftOf(live.work), groupBy: key }));
  return make("div", { class: "finding buttons" }, key
    ? [make("span", {}, note.split(" To cluster one row")[0]), button(`Group by ${key}`, group)]
    : [make("span", {}, inPageWords(note)), button("Open Columns", () => openSettings(live))]);
}

// It comes back with what was entered if the search fails.
function openSettings(live, draft = draftOf(live.work), problem = "") {
  const dialog = make("dialog", { "aria-label": "Columns", onclose: () => dialog.remove() });
  const onsubmit = async (event) => {
    event.preventDefault();
    dialog.close();
    const cause = !(await live.act("Searching again", searchRequest(draft))) && live.toolbar.alert.querySelector(".trouble span")?.textContent;
    if (!cause) return;
    live.toolbar.say("");
    openSettings(live, draft, cause);
  };
  live.element.append(fill(dialog, {}, [make("form", { onsubmit },
    heading("Columns", "A change starts a new search. Your examples carry over, and Undo brings back the rest."),
    problem && make("p", { class: "trouble", role: "alert" }, problem),
    make("div", { class: "settings" }, settingsFields(live.work, draft, Object.values(draft.reading).some((value) => value !== ""))),
    make("footer", {}, button("Cancel", () => dialog.close()), make("button", { class: "primary" }, "Search again")))]));
  dialog.showModal();
}
