// Render `data` into `root`. The host may give a first `state`, `onChange(state)` and `saveCopy(state)`.
function mount(root, data, host = {}) {
  const page = new Page(data, host), render = { shortlist: shortlistPage, summary: summaryPage, counts: countsPage }[data.page];
  page.rows = new Rows(data);
  root.replaceChildren(make("div", { class: "skyclust" }, make("div", { class: "page" }, render(page))));
  page.ready = page.rows.unpack().then(() => page.update({ isUnpacked: true }));
  return page;
}
