const CORNERS = [null, [[-1, -1], [1, -1], [1, 1], [-1, 1]], [[0, -1.4], [1.3, 1], [-1.3, 1]],
  [[0, -1.4], [1.4, 0], [0, 1.4], [-1.4, 0]], [[0, 1.4], [1.3, -1], [-1.3, -1]]];

// A scatter map. `layout` has x and y from 0 to 1000; `options.describe` turns on hover and selection.
class ScatterMap {
  constructor(parent, layout, labels, options) {
    Object.assign(this, { layout, labels, options, selected: null, focus: -1 });
    this.canvas = make("canvas", { role: "img", "aria-label": options.name });
    this.tip = make("div", { class: "tip", role: "status", hidden: "" });
    this.brush = make("div", { class: "brush", hidden: "" });
    parent.replaceChildren(make("div", { class: "map" }, this.canvas, this.brush, this.tip));
    new ResizeObserver(() => this.paint()).observe(this.canvas);
    if (options.describe) this.listen();
  }

  at(row) {
    const { width, height } = this, left = this.layout.axes && !this.options.small ? 34 : 12;
    return [left + (this.layout.x[row] / 1000) * (width - left - 12),
      12 + (1 - this.layout.y[row] / 1000) * (height - left - 12)];
  }

  paint() {
    const { canvas, labels, options } = this, ratio = window.devicePixelRatio;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [this.width * ratio, this.height * ratio];
    const pen = canvas.getContext("2d"), paintOf = options.paintOf ?? ((label) => label);
    const radius = Math.max(1.3, Math.min(4, this.width / (6 * Math.sqrt(labels.length))));
    pen.scale(ratio, ratio);
    labels.forEach((label, row) => {
      const [x, y] = this.at(row), corners = CORNERS[shapeOf(paintOf(label))];
      pen.globalAlpha = this.selected && !this.selected.has(row) ? 0.1 : 0.8;
      pen.fillStyle = colourOf(paintOf(label));
      pen.beginPath();
      if (corners) corners.forEach(([dx, dy]) => pen.lineTo(x + dx * radius, y + dy * radius));
      else pen.arc(x, y, radius, 0, 7);
      pen.fill();
    });
    pen.globalAlpha = 1;
    if (!options.small) this.annotate(pen);
  }

  annotate(pen) {
    Object.assign(pen, { font: "bold 13px system-ui", textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { fillStyle: "#1d2329", strokeStyle: "white", lineWidth: 4, lineJoin: "round" });
    for (const [label, rows] of Map.groupBy(this.labels.keys(), (row) => this.labels[row])) {
      if (label < 0) continue;
      // The member nearest to the mean lies on the cluster even if that is a ring.
      const centre = [0, 1].map((axis) => rows.reduce((sum, row) => sum + this.at(row)[axis], 0) / rows.length);
      const [x, y] = this.at(this.nearest(rows, centre));
      pen.strokeText(label, x, y);
      pen.fillText(label, x, y);
    }
    if (this.focus >= 0) {
      Object.assign(pen, { strokeStyle: "#1d2329", lineWidth: 2 });
      pen.beginPath();
      pen.arc(...this.at(this.focus), 7, 0, 7);
      pen.stroke();
    }
    Object.assign(pen, { font: "12px system-ui", fillStyle: "#59636e" });
    this.layout.axes?.forEach((text, axis) => {
      if (axis) pen.rotate(-Math.PI / 2);
      pen.fillText(text, axis ? -this.height / 2 : this.width / 2, axis ? 12 : this.height - 11, this.height - 20);
    });
  }

  gap(row, [x, y]) {
    const [ownX, ownY] = this.at(row);
    return Math.hypot(ownX - x, ownY - y);
  }

  nearest(rows, place) {
    return rows.reduce((best, row) => (this.gap(row, place) < this.gap(best, place) ? row : best));
  }

  point(row) {
    if (row === this.focus) return;
    this.focus = row;
    this.tip.hidden = row < 0;
    if (row >= 0) {
      const [x, y] = this.at(row), side = (value, size, near, far) =>
        value < size / 2 ? `${near}:${value + 12}px` : `${far}:${size - value + 12}px`;
      this.tip.textContent = this.options.describe(row);
      this.tip.style.cssText = `${side(x, this.width, "left", "right")};${side(y, this.height, "top", "bottom")}`;
    }
    this.paint();
  }

  select(rows) {
    this.selected = rows.length ? new Set(rows) : null;
    this.paint();
    this.options.onSelect(rows);
  }

  listen() {
    const everyone = [...this.labels.keys()], acrossMap = everyone.toSorted((a, b) => this.layout.x[a] - this.layout.x[b]);
    let start = null;
    const box = (event) => [0, 1].map((axis) => [start[axis], [event.offsetX, event.offsetY][axis]].sort((a, b) => a - b));
    fill(this.canvas, {
      tabindex: 0,
      onpointerdown: (event) => {
        start = [event.offsetX, event.offsetY];
        this.canvas.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        const place = [event.offsetX, event.offsetY], row = this.nearest(everyone, place);
        this.point(!start && this.gap(row, place) < 14 ? row : -1);
        if (!start) return;
        const [[left, right], [top, bottom]] = box(event);
        this.brush.style.cssText = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
        this.brush.hidden = false;
      },
      onpointerup: (event) => {
        if (!start) return;
        const ranges = box(event);
        [start, this.brush.hidden] = [null, true];
        this.select(everyone.filter((row) => this.at(row).every((v, axis) => v >= ranges[axis][0] && v <= ranges[axis][1])));
      },
      onpointercancel: () => ([start, this.brush.hidden] = [null, true]),
      onpointerleave: () => this.point(-1),
      onblur: () => this.point(-1),
      onkeydown: (event) => {
        const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
        if (step) this.point(acrossMap.at((acrossMap.indexOf(this.focus) + step) % acrossMap.length));
        else if (event.key === "Escape") this.select([]);
        else if (event.key === "Enter" && this.focus >= 0) this.select([...new Set([...(this.selected ?? []), this.focus])]);
        else return;
        event.preventDefault();
      },
    }, []);
  }
}
