// In milliseconds: a quicker step needs no progress bar, and news that is no error goes by itself.
const PATIENCE = 250, READING_TIME = 5000;

const logo = () => make("span", { class: "logo" },
  draw("svg", { viewBox: "0 0 24 24", "aria-hidden": true },
    [[7, 16, 5], [12, 6, 4], [18.5, 15, 4]].map(([cx, cy, r], place) => draw("circle", { cx, cy, r, fill: COLOURS[place] }))), "skyclust");

// Its controls stay and only their words change, so that no click is lost to a render.
class Toolbar {
  constructor(live) {
    this.live = live;
    this.file = make("span", { class: "file" });
    this.undo = button("Undo", () => live.returnTo((at) => at - 1));
    this.redo = button("Redo", () => live.returnTo((at) => at + 1));
    this.history = dropDown("merge history", make("summary", { onclick: () => this.listSteps() }, "History"));
    this.columns = button("Columns", () => openSettings(live));
    this.another = button("New table", () => live.act("Closing", { kind: "leave" }));
    this.tools = make("div", { class: "tools", hidden: "" }, make("div", { class: "joined" }, this.undo, this.redo, this.history), this.columns,
      live.host.upload && this.another, button("Download", () => live.goTo(".handover", ".handover .primary"), { class: "primary" }));
    this.doing = make("span");
    this.meter = make("progress", { "aria-label": "Progress" });
    this.progress = make("div", { class: "toast working", hidden: "" }, this.doing, this.meter, button("Cancel", () => live.cancel()));
    this.alert = make("div", { role: "alert" });
    this.status = make("span", { class: "unseen", role: "status" });
    this.element = make("header", { class: "toolbar" }, make("div", { class: "inner" }, logo(), this.file, this.tools),
      make("div", { class: "toasts" }, this.progress, this.alert), this.status);
  }

  refresh() {
    const { work, page, hasTable } = this.live, { history = [], at } = work ?? {};
    this.file.replaceChildren(make("b", {}, work?.name), page ? ` ${counted(page.data.nRows, "row")}` : "");
    this.tools.hidden = !page;
    this.columns.hidden = !hasTable;
    // A disabled button would drop the focus.
    fill(this.undo, { "aria-disabled": at < 1, title: at > 0 ? `Undo: ${history[at]}` : "Nothing to undo" });
    fill(this.redo, { "aria-disabled": !history[at + 1], title: history[at + 1] ? `Redo: ${history[at + 1]}` : "Nothing to redo" });
    this.status.textContent = page ? `${history[at]}: ${page.view().title}` : "";
  }

  listSteps() {
    const { history, at } = this.live.work;
    const go = (step) => {
      this.history.open = false;
      this.history.firstChild.focus();
      this.live.returnTo(() => step);
    };
    this.history.lastChild.replaceChildren(...history.map((label, step) =>
      button(label, () => go(step), { "aria-current": step === at, class: step > at ? "undone" : null })).reverse());
  }

  say(text, isMild) {
    clearTimeout(this.fading);
    if (isMild) this.fading = setTimeout(() => this.say(""), READING_TIME);
    this.alert.replaceChildren(text && make("div", { class: isMild ? "toast" : "toast trouble" }, make("span", {}, text), button("Dismiss", () => this.say(""))));
  }

  // Returns the function that ends it.
  showProgress(label) {
    let isAsking = false;
    const timer = setInterval(async () => {
      this.progress.hidden = false;
      if (isAsking) return;
      isAsking = true;
      const { share, isFirstRun } = await this.live.host.ask({ kind: "progress" });
      if (isFirstRun) this.doing.textContent = "Setting up after the install. This takes half a minute, once…";
      if (share > 0 && share < 0.99) this.meter.value = share;
      else this.meter.removeAttribute("value");
      isAsking = false;
    }, PATIENCE);
    this.doing.textContent = `${label}…`;
    this.meter.removeAttribute("value");
    this.live.body.ariaBusy = true;
    return () => {
      clearInterval(timer);
      [this.progress.hidden, this.live.body.ariaBusy] = [true, false];
    };
  }
}
