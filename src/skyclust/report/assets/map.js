const CORNERS = [null, [[-1, -1], [1, -1], [1, 1], [-1, 1]], [[0, -1.4], [1.3, 1], [-1.3, 1]],
  [[0, -1.4], [1.4, 0], [0, 1.4], [-1.4, 0]], [[0, 1.4], [1.3, -1], [-1.3, -1]],
  [[-1, -1.3], [0, -0.3], [1, -1.3], [1.3, -1], [0.3, 0], [1.3, 1], [1, 1.3], [0, 0.3], [-1, 1.3], [-1.3, 1], [-0.3, 0], [-1.3, -1]]];
const INK = "#18212b", FAINT_INK = "#5b6672", RULE = "#e8eaed";
// In pixels: how near a mouse and a finger must come to a mark, and how far a press may move and stay a tap.
const REACH = { mouse: 14, touch: 28 }, TAP = 6;
const FEW_MARKS = 30;

// The marks of a layout, coloured by `labels`. `options.describe` turns on pointing and selecting.
class Plot {
  constructor(layout, labels, options) {
    Object.assign(this, { layout, labels, options, selected: options.selected ?? null, focus: -1 });
    this.canvas = make("canvas", { role: "img", "aria-label": options.name });
    this.tip = make("div", { class: "tip", role: "status", hidden: "" });
    this.brush = make("div", { class: "brush", hidden: "" });
    this.element = make("div", { class: "plot" }, this.canvas, this.brush, this.tip);
    const observer = new ResizeObserver(() => (this.canvas.isConnected ? this.paint() : observer.disconnect()));
    observer.observe(this.canvas);
    if (options.describe) this.listen();
  }

  measure(pen) {
    const { clientWidth: width, clientHeight: height } = this.canvas, { axes, aspect } = this.layout;
    const [across, up] = this.options.small ? [] : axes, pad = this.options.small ? 7 : 14;
    const left = up ? 36 + Math.max(...up.ticks.map(([, text]) => pen.measureText(text).width), 0) : pad;
    const room = [width - left - pad, height - pad - (across ? 50 : pad)];
    const size = aspect ? [Math.min(room[0], room[1] * aspect), Math.min(room[1], room[0] / aspect)] : room;
    this.frame = { left: left + (room[0] - size[0]) / 2, top: pad + (room[1] - size[1]) / 2, width: size[0], height: size[1] };
  }

  place(x, y) {
    const { left, top, width, height } = this.frame;
    return [left + (x / 1000) * width, top + (1 - y / 1000) * height];
  }

  at(mark) {
    return this.place(this.layout.x[mark], this.layout.y[mark]);
  }

  paint() {
    // Twice the pixels at least, so that it prints sharply.
    const { canvas, labels, options } = this, density = Math.max(2, window.devicePixelRatio);
    [canvas.width, canvas.height] = [canvas.clientWidth * density, canvas.clientHeight * density];
    const pen = canvas.getContext("2d"), offMap = new Set(this.layout.offMap);
    pen.scale(density, density);
    Object.assign(pen, { font: "11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    this.measure(pen);
    if (!options.small) this.paintAxes(pen);
    this.heaviest = Math.max(...(this.layout.weights ?? [1]));
    labels.forEach((label, mark) => {
      pen.globalAlpha = this.selected && !this.selected.has(mark) ? (this.selected.size <= 5 ? 0.4 : 0.18) : this.layout.bins ? 1 : 0.78;
      this.paintMark(pen, mark, options.paintOf?.(label) ?? label, offMap.has(mark));
    });
    pen.globalAlpha = 1;
    if (!options.small) this.annotate(pen);
  }

  paintMark(pen, mark, paint, isHollow) {
    const { frame, layout } = this, [x, y] = this.at(mark), weight = layout.weights?.[mark] ?? 1;
    pen.fillStyle = pen.strokeStyle = colourOf(paint);
    if (layout.bins) {
      const width = frame.width / layout.bins, height = (weight * frame.height) / layout.tallest;
      return pen.fillRect(x - 0.46 * width, y - height / 2 - 0.25, 0.92 * width, height + 0.5);
    }
    const radius = layout.weights
      ? Math.max(2, (frame.width / 42) * Math.sqrt(weight / this.heaviest))
      : Math.max(1.2, Math.min(4, frame.width / (5.5 * Math.sqrt(this.labels.length))));
    const corners = CORNERS[shapeOf(paint)];
    pen.beginPath();
    if (corners) corners.forEach(([dx, dy]) => pen.lineTo(x + dx * radius, y + dy * radius));
    else pen.arc(x, y, radius + isHollow, 0, 7);
    pen.closePath();
    if (isHollow) pen.stroke();
    else pen.fill();
  }

  paintAxes(pen) {
    const { left, top, width, height } = this.frame;
    this.layout.axes.forEach(({ name, ticks }, axis) => {
      const widest = Math.max(...ticks.map(([, text]) => pen.measureText(text).width));
      const every = Math.ceil(axis ? (16 * ticks.length) / height : ((widest + 10) * ticks.length) / width);
      for (const [at, text] of ticks.filter((_, place) => place % every === 0)) {
        const [x, y] = this.place(at, at);
        pen.fillStyle = RULE;
        if (axis) pen.fillRect(left, y, width, 1);
        else pen.fillRect(x, top, 1, height);
        Object.assign(pen, { fillStyle: FAINT_INK, textAlign: axis ? "right" : "center" });
        pen.fillText(text, axis ? left - 9 : Math.min(x, this.canvas.clientWidth - widest / 2), axis ? y : top + height + 15);
      }
      pen.save();
      Object.assign(pen, { font: "600 12px system-ui, sans-serif", fillStyle: INK, textAlign: "center" });
      if (axis) pen.rotate(-Math.PI / 2);
      pen.fillText(name, axis ? -top - height / 2 : left + width / 2, axis ? left - widest - 24 : top + height + 35, axis ? height : width);
      pen.restore();
    });
  }

  annotate(pen) {
    Object.assign(pen, { font: "bold 14px system-ui, sans-serif", textAlign: "center", fillStyle: INK, strokeStyle: "white", lineWidth: 4, lineJoin: "round" });
    for (const label of new Set(this.labels)) {
      if (label < 0) continue;
      // The member nearest to the mean lies on the cluster even if that is a ring.
      const marks = [...this.labels.keys()].filter((mark) => this.labels[mark] === label);
      const centre = [0, 1].map((axis) => sum(marks.map((mark) => this.at(mark)[axis])) / marks.length);
      const [x, middle] = this.at(this.nearest(marks, centre));
      // Its number would hide a small cluster.
      const y = marks.length < FEW_MARKS ? Math.max(8, middle - 14) : middle;
      pen.strokeText(label, x, y);
      pen.fillText(label, x, y);
    }
    const ring = (mark, radius, lineWidth) => {
      Object.assign(pen, { strokeStyle: INK, lineWidth }).beginPath();
      pen.arc(...this.at(mark), radius, 0, 7);
      pen.stroke();
    };
    for (const mark of this.options.pinned ?? []) ring(mark, 4.5, 1.2);
    for (const mark of [this.focus, ...(this.selected?.size <= 5 ? this.selected : [])]) if (mark >= 0) ring(mark, 7, 2);
  }

  gap(mark, [x, y]) {
    const [ownX, ownY] = this.at(mark);
    return Math.hypot(ownX - x, ownY - y);
  }

  nearest(marks, place) {
    return marks.reduce((best, mark) => (best < 0 || this.gap(mark, place) < this.gap(best, place) ? mark : best), -1);
  }

  point(mark) {
    if (mark === this.focus) return;
    this.focus = mark;
    this.tip.hidden = mark < 0;
    if (mark >= 0) {
      const [x, y] = this.at(mark), { clientWidth, clientHeight } = this.canvas;
      const side = (value, size, near, far) => (value < size / 2 ? `${near}:${value + 12}px` : `${far}:${size - value + 12}px`);
      const [title, ...lines] = this.options.describe(mark);
      this.tip.replaceChildren(make("b", {}, title), ...lines.map((line) => make("div", {}, line)));
      this.tip.style.cssText = `${side(x, clientWidth, "left", "right")};${side(y, clientHeight, "top", "bottom")}`;
    }
    this.paint();
  }

  highlight(marks) {
    this.selected = marks && new Set(marks);
    if (this.frame) this.paint();
  }

  listen() {
    const marks = [...this.labels.keys()], acrossMap = marks.toSorted((a, b) => this.layout.x[a] - this.layout.x[b]);
    const { onSelect } = this.options, spot = (event) => [event.offsetX, event.offsetY];
    let start = null;
    const box = (event) => [0, 1].map((axis) => [start[axis], spot(event)[axis]].sort((a, b) => a - b));
    const under = (event) => {
      const mark = this.nearest(marks, spot(event));
      return mark >= 0 && this.gap(mark, spot(event)) < (REACH[event.pointerType] ?? REACH.touch) ? mark : -1;
    };
    fill(this.canvas, {
      tabindex: 0,
      onpointerdown: (event) => {
        start = spot(event);
        this.canvas.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        this.point(start ? -1 : under(event));
        if (!start) return;
        const [[left, right], [top, bottom]] = box(event);
        this.brush.style.cssText = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
        this.brush.hidden = false;
      },
      onpointerup: (event) => {
        if (!start) return;
        const ranges = box(event), isTap = ranges.every(([low, high]) => high - low <= TAP);
        const isInside = (mark) => this.at(mark).every((value, axis) => value >= ranges[axis][0] && value <= ranges[axis][1]);
        [start, this.brush.hidden] = [null, true];
        if (isTap) this.point(under(event));
        onSelect(isTap ? [this.focus].filter((mark) => mark >= 0) : marks.filter(isInside));
      },
      onpointercancel: () => ([start, this.brush.hidden] = [null, true]),
      // A finger leaves as soon as it lifts.
      onpointerleave: (event) => event.pointerType === "mouse" && this.point(-1),
      onblur: () => this.point(-1),
      onkeydown: (event) => {
        const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
        if (step) this.point(acrossMap.at((acrossMap.indexOf(this.focus) + step) % acrossMap.length) ?? -1);
        else if (event.key === "Escape") onSelect([]);
        else if (event.key === "Enter" && this.focus >= 0) onSelect([...new Set([...(this.selected ?? []), this.focus])]);
        else return;
        event.preventDefault();
      },
    });
  }
}

const plot = (layout, labels, name, options = {}) => new Plot(layout, labels, { name, ...options }).element;

function mapCaption(layout, nRows) {
  const nDrawn = layout.weights ? sum(layout.weights) : layout.labels.length, nOff = layout.offMap.length;
  return [
    layout.kind === "neighbours" ? "Similar rows lie together. Wider distances mean little." : "",
    layout.axes.length || layout.kind === "neighbours" ? "" : "A projection, chosen to keep the colours apart.",
    layout.weights ? "Each mark pools at least five rows." : "",
    nDrawn < nRows ? `It shows ${count(nDrawn)} of ${count(nRows)} rows.` : "",
    nOff ? `${count(nOff)} of the rows shown ${nOff === 1 ? "has" : "have"} a blank or outlying value, and ${nOff === 1 ? "stands" : "stand"} at the edge.` : "",
  ].join(" ").trim();
}
