// The report's page, with each edit sent to Python.
class LivePage extends Page {
  constructor(live, state) {
    super(live.work.shortlist, { state, onChange: ({ chosen }) => live.choose(chosen) });
    this.live = live;
    this.rows = new Rows(this.data);
    this.pinned = live.work.examples.flatMap(([, rows]) => rows).map((row) => this.rows.marks.get(row)).filter((mark) => mark >= 0);
  }

  step(label, request) {
    return this.live.act(label, { clustering: this.state.chosen, ...request });
  }

  // The page already shows the name, and rendering it again would swallow the click that left the box.
  settleName({ number }) {
    const { live, state: { chosen } } = this, name = this.view().nameOf(number);
    live.inBackground(() => live.page === this && name !== live.work.shortlist.results[chosen].clusters[number].name &&
      { kind: "rename", clustering: chosen, cluster: number, name });
  }

  regroup([one, other]) {
    this.step("Merging", { kind: "merge", cluster: one.number, other: other.number });
  }

  splitButton({ number, size }) {
    const split = () => this.step("Splitting", { kind: "split", cluster: number });
    return size > 1 && button("Split", split, { class: "link", "aria-label": `Split ${this.data.noun} ${number}` });
  }

  rowButton(row) {
    return this.live.hasTable && button("Name", () => selectRow(this, row), { class: "link name-row", "aria-label": `Name row ${this.rows.number(row)}` });
  }

  openButton(candidate) {
    const open = async () => (await this.step("Opening", { kind: "open", candidate })) && this.live.goTo(".chosen", '.card [aria-pressed="true"]');
    return make("div", {}, button("Open this candidate", open, { class: "primary" }));
  }
}

// A projection's axes have no direction of their own, so they take that of the map which was shown before.
function orient({ rows, results }, earlier) {
  const before = earlier.view().result.map;
  const shared = rows.places.map((row, mark) => [mark, earlier.rows.marks.get(row)]).filter(([, old]) => old >= 0);
  for (const { map } of results.filter((result) => result.map.kind === "projection")) {
    for (const axis of ["x", "y"]) {
      const mean = sum(shared.map(([mark]) => map[axis][mark])) / shared.length;
      if (sum(shared.map(([mark, old]) => (map[axis][mark] - mean) * before[axis][old])) < 0) map[axis] = map[axis].map((place) => 1000 - place);
    }
  }
}

// The whole live page. Its host carries requests with `ask`, and may have `upload` and `onView`.
class Live {
  constructor(root, host) {
    Object.assign(this, { host, view: {}, page: null, queue: Promise.resolve(), task: null, refreshers: [], choices: { dialect: "sqlite", includeRows: true } });
    this.toolbar = new Toolbar(this);
    this.body = make("div", { class: "page" });
    this.element = make("div", { class: "skyclust live" }, this.toolbar.element, this.body);
    root.replaceChildren(this.element);
    if (host.upload) watchDrops(this);
    this.act("Opening", { kind: "view" });
  }

  get work() {
    return this.view.work;
  }

  get hasTable() {
    return Boolean(this.work?.labelsFile);
  }

  // Requests go one at a time, and each is made only when its turn comes.
  enqueue(send) {
    const answer = this.queue.then(send);
    this.queue = answer.catch(reportError);
    return answer;
  }

  ask(request) {
    return this.host.ask({ ...request, version: this.view.version });
  }

  inBackground(makeRequest) {
    this.enqueue(async () => {
      const request = makeRequest(), answer = request && await this.ask(request);
      if (answer) this.take(answer, Boolean(answer.error));
    });
  }

  choose(chosen) {
    this.inBackground(() => chosen === this.page?.state.chosen && chosen !== this.work.chosen && { kind: "choose", clustering: (this.work.chosen = chosen) });
  }

  // A step that people wait for. It resolves to the answer, or to null if it failed or another is under way.
  async perform(label, send) {
    if (this.task) return null;
    this.task = new AbortController();
    const focused = this.element.querySelector(":focus")?.dataset.key, stop = this.toolbar.showProgress(label);
    this.toolbar.say("");
    const answer = await this.enqueue(async () => {
      const own = await send(this.task.signal).finally(() => {
        this.task = null;
        stop();
      });
      this.take(own, own.view?.version !== this.view.version || !own.error, focused);
      return own;
    });
    return answer.error ? null : answer;
  }

  act(label, request) {
    return this.perform(label, () => this.ask(typeof request === "function" ? request() : request));
  }

  cancel() {
    this.task?.abort();
    this.host.ask({ kind: "cancel" });
  }

  returnTo(step) {
    if (step(this.work?.at) in (this.work?.history ?? [])) this.act("Going back", () => ({ kind: "return", step: step(this.work.at) }));
  }

  upload(file) {
    if (file.size > this.view.files.mostBytes) {
      return this.toolbar.say(`${file.name} is over the limit of ${this.view.files.mostBytes / 1e9} GB for a dropped file. Open it with: skyclust app FILE`);
    }
    const isForResult = Boolean(this.page) && !this.hasTable;
    return this.perform(`Searching ${file.name}`, (signal) => this.host.upload(file, isForResult, signal));
  }

  take({ view, error, isCancelled }, renders, focused = this.body.querySelector(":focus")?.dataset.key) {
    if (view) {
      const isOtherFile = view.work?.name !== this.work?.name;
      this.view = view;
      this.host.onView?.(view);
      if (renders) this.render(focused);
      this.refreshers.forEach((refresh) => refresh());
      this.toolbar.refresh();
      if (isOtherFile && this.host.upload) scrollTo(0, 0);
    }
    if (error) this.toolbar.say(isCancelled ? "Stopped. Nothing has changed." : inPageWords(error), isCancelled);
  }

  render(focused) {
    const { work } = this, hadFocus = focused || this.body.matches(":focus-within"), earlier = this.page?.state;
    if (work?.shortlist && this.page) orient(work.shortlist, this.page);
    [this.page, this.refreshers] = [null, []];
    if (work?.shortlist) this.page = new LivePage(this, { chosen: work.chosen, allColumns: earlier?.allColumns ?? false });
    const { page } = this;
    this.body.replaceChildren(make("div", { class: "screen" }, page ? resultScreen(page) : work ? problemScreen(this) : welcomeScreen(this)));
    page?.rows.unpack().then(() => page.update({ isUnpacked: true }));
    if (!hadFocus || (page && this.toolbar.element.matches(":focus-within"))) return;
    const same = focused && this.body.querySelector(`[data-key="${CSS.escape(focused)}"]:enabled`);
    (same || this.body.querySelector('.card [aria-pressed="true"], button'))?.focus({ preventScroll: true });
  }

  // An element that follows every answer, also those that leave the page as it is.
  following(tag, attributes, render) {
    const element = make(tag, attributes);
    let seen = null;
    const refresh = () => {
      const now = JSON.stringify([this.work.python, this.work.examples, this.page.state.chosen]);
      if (now === seen) return;
      seen = now;
      element.replaceChildren();
      fill(element, {}, [render(this.page)]);
    };
    this.refreshers.push(refresh);
    this.page.parts.push(refresh);
    return element;
  }

  goTo(section, control) {
    this.body.querySelector(section).scrollIntoView({ behavior: "smooth", block: "nearest" });
    this.body.querySelector(control).focus({ preventScroll: true });
  }

  watchKeys(target) {
    target.addEventListener("keydown", (event) => {
      if (event.key?.toLowerCase() !== "z" || !(event.ctrlKey || event.metaKey) || event.target.closest("input, textarea, dialog")) return;
      event.preventDefault();
      this.returnTo((at) => at + (event.shiftKey ? 1 : -1));
    });
  }
}

function resultScreen(page) {
  const { live, data } = page;
  return shortlistPage(page, {
    masthead: make("header", { class: "masthead" }, make("h1", {}, data.title), finding(data),
      live.hasTable && data.notes.filter(asksForSetting).map((note) => settingAdvice(live, note)),
      noteList(data.notes.map(inPageWords), false), !live.hasTable && missingTable(live)),
    steering: live.hasTable && page.part("div", { class: "steering", role: "group", "aria-label": "Search again" }, ["chosen"], steeringButtons),
    naming: live.hasTable && naming(page),
    handover: downloads(page),
    pool: livePool(page),
  });
}
