// A page is a render of its data, which never changes, and of this state.
const FIRST_STATE = {
  chosen: 0,
  names: {}, // by result, then by the numbers of a group's clusters: { 0: { "2,3": "Loyal" } }
  merges: {}, // by result: { 0: [[2, 3]] }
  selection: null, // { group } or { marks }
  search: "",
  nListed: 12,
  allColumns: false,
  compared: [0, 1],
  axes: [0, 1],
  candidate: null,
  k: null,
  method: null,
};
const lasting = ({ chosen, names, merges, compared, axes, k, method }) => ({ chosen, names, merges, compared, axes, k, method });

class Page {
  constructor(data, host) {
    Object.assign(this, { data, host, state: { ...FIRST_STATE, ...host.state, isUnpacked: false }, parts: [] });
  }

  update(change) {
    this.state = { ...this.state, ...change };
    this.parts.forEach((refresh) => refresh());
    this.host.onChange?.(this.state);
  }

  // An element that renders again when one of these keys of the state changes, unless someone is typing in it.
  part(tag, attributes, keys, render) {
    const element = make(tag, attributes);
    let seen = null;
    const refresh = () => {
      const now = keys.map((key) => this.state[key]), active = element.querySelector(":focus");
      if (seen?.every((value, place) => value === now[place]) || active?.matches("textarea")) return;
      seen = now;
      element.replaceChildren();
      fill(element, {}, [render(this)]);
      if (active?.dataset.key) element.querySelector(`[data-key="${CSS.escape(active.dataset.key)}"]`)?.focus({ preventScroll: true });
    };
    refresh();
    this.parts.push(refresh);
    return element;
  }

  // A result after the reader's merges. As in an export, its groups are numbered by falling size.
  view(position = this.state.chosen) {
    const result = this.data.results[position], merges = this.state.merges[position] ?? [];
    const alone = [...result.clusters.keys()].filter((own) => !merges.flat().includes(own)).map((own) => [own]);
    const groups = [...merges, ...alone].sort((a, b) => a[0] - b[0]).map((members) => {
      const parts = members.map((own) => result.clusters[own]), key = members.join(), typed = this.state.names[position] ?? {};
      const usual = members.map((own) => (members.length > 1 && typed[own]?.trim()) || result.clusters[own].name).join(" + ");
      const size = parts.every((part) => part.size === null) ? null : sum(parts.map((part) => part.size));
      return { members, parts, key, size, usual, name: typed[key]?.trim() || usual };
    }).sort((a, b) => b.size - a.size);
    const numbers = new Map(groups.flatMap((group, number) => group.members.map((own) => [own, number])));
    groups.forEach((group, number) => (group.number = number));
    const groupOf = (label) => numbers.get(label) ?? -1;
    const title = merges.length ? `${result.title}, merged to ${groups.length}` : result.title;
    return { result, position, title, groups, groupOf, nameOf: (number) => groups[number]?.name ?? result.others };
  }

  edit(key, value, more = {}) {
    this.update({ [key]: { ...this.state[key], [this.state.chosen]: value }, ...more });
  }

  rename(group, name) {
    this.edit("names", { ...this.state.names[this.state.chosen], [group.key]: name });
  }

  regroup(dropped, added) {
    const kept = (this.state.merges[this.state.chosen] ?? []).filter((own) => !dropped.some(({ key }) => key === own.join()));
    this.edit("merges", [...kept, ...added], { selection: null });
  }

  select(selection) {
    this.update({ selection, search: "", nListed: FIRST_STATE.nListed });
  }
}
