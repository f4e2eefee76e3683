// A level, to pan and zoom: its plan's picture, under a canvas on which layers draw in metres.

import { iconButton } from "./controls.js";
import { el } from "./dom.js";
import { listen } from "./gestures.js";
import { grid, rooms, scaleBar } from "./layers.js";
import { boundsOf, emptyLevel, keyOf, planCorners } from "./levels.js";

const MARGIN_PIXELS = 16;
const CONTROLS_PIXELS = 48; // along the bottom edge
const LEAST_METRES = 12; // in view, after fitting a level that has next to nothing on it
const SCALES = [0.005, 1000]; // pixels per metre

export class Viewer {
  level = emptyLevel({});
  onTap = () => {};
  // The position at the top left corner, so that nothing shifts when a panel below grows.
  left = 0;
  top = 0;
  scale = 10;
  width = 0;
  height = 0;
  #extent = [];
  #layers = {};
  #subject = null;
  #touched = false;
  #frame = null;
  #colours = {};

  constructor(node) {
    this.picture = el("img.plan", { alt: "", hidden: true });
    this.canvas = el("canvas", { tabindex: 0, role: "img", "aria-label": "Floor plan" });
    this.pen = this.canvas.getContext("2d");
    this.style = getComputedStyle(node);
    const step = (factor) => () => this.zoom(factor, this.width / 2, this.height / 2);
    const controls = el(
      "div.zoom",
      iconButton("minus", "Zoom out", step(1 / 1.6)),
      iconButton("plus", "Zoom in", step(1.6)),
      iconButton("fit", "Show the whole floor", () => this.fit()),
    );
    node.prepend(this.picture, this.canvas, controls);
    listen(this.canvas, {
      pan: (dx, dy) => this.pan(dx, dy),
      zoom: (factor, x, y) => this.zoom(factor, x, y),
      tap: (x, y) => {
        this.#touched = true;
        this.onTap([this.left + x / this.scale, this.top - y / this.scale]);
      },
    });
    new ResizeObserver(() => this.#settle()).observe(node);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => {
      this.#colours = {};
      this.redraw();
    };
  }

  /** `extent` holds positions that should be in view if the level has no plan. */
  show(level, extent) {
    if (level === this.level && extent === this.#extent) return;
    this.level = level;
    this.#extent = extent;
    const source = level.plan ? `api/images/${level.plan.image}` : "";
    if (source && source !== this.picture.getAttribute("src")) {
      // A fresh element, or the last floor's picture would show until this one has arrived.
      const picture = el("img.plan", { alt: "", src: source });
      this.picture.replaceWith(picture);
      this.picture = picture;
    }
    this.picture.hidden = !source;
    this.#settle();
  }

  /** Set a named list of layers. Rooms are drawn over `ground`, and under all the others. */
  draw(name, ...layers) {
    this.#layers[name] = layers.filter(Boolean);
    this.redraw();
  }

  toScreen([x, y]) {
    return [(x - this.left) * this.scale, (this.top - y) * this.scale];
  }

  inView(position) {
    const [x, y] = this.toScreen(position);
    return x >= 0 && y >= 0 && x <= this.width && y <= this.height;
  }

  colour(name) {
    return (this.#colours[name] ??= this.style.getPropertyValue(`--${name}`));
  }

  pan(dx, dy) {
    this.#touched = true;
    this.left -= dx / this.scale;
    this.top += dy / this.scale;
    this.redraw();
  }

  zoom(factor, x, y) {
    this.pan(-x, -y);
    this.scale = Math.min(Math.max(this.scale * factor, SCALES[0]), SCALES[1]);
    this.pan(x, y);
  }

  centre(position) {
    const [x, y] = this.toScreen(position);
    this.pan(this.width / 2 - x, this.height / 2 - y);
  }

  /** The positions of what is on the level already. */
  contents() {
    return this.#extent.concat(this.level.rooms.flatMap((room) => room.outline));
  }

  fit() {
    const { plan } = this.level;
    // Until a plan is laid in place, what it is to be lined up with must be in view too.
    const points = (plan ? planCorners(plan) : []).concat(plan?.measured ? [] : this.contents());
    const [left, bottom, right, top] = boundsOf(points.length ? points : [[0, 0]]);
    const room = (pixels, span) =>
      Math.max(1, pixels - 2 * MARGIN_PIXELS) / (plan ? span : Math.max(span * 1.1, LEAST_METRES));
    const height = this.height - CONTROLS_PIXELS;
    this.scale = Math.min(room(this.width, right - left), room(height, top - bottom));
    this.left = (left + right) / 2 - this.width / 2 / this.scale;
    this.top = (bottom + top) / 2 + height / 2 / this.scale;
    this.redraw();
  }

  redraw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#paint();
    });
  }

  /** Keep the level fitted until the user touches it; then the view is theirs, and holds still. */
  #settle() {
    if (!this.canvas.clientWidth) return;
    ({ clientWidth: this.width, clientHeight: this.height } = this.canvas);
    const subject = JSON.stringify([keyOf(this.level), this.level.plan, this.width]);
    this.#touched &&= subject === this.#subject;
    this.#subject = subject;
    if (!this.#touched) this.fit();
    this.redraw();
  }

  #paint() {
    const { canvas, pen, level } = this;
    const size = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    if (level.plan) this.#placePicture(level.plan);
    const { ground = [], ...others } = this.#layers;
    const over = [rooms(level.rooms), ...Object.values(others).flat()];
    const ruler = level.plan?.measured === false ? [] : [scaleBar];
    for (const layer of [...(level.plan ? [] : [grid]), ...ground, ...over, ...ruler]) {
      pen.save();
      layer(pen, this);
      pen.restore();
    }
  }

  #placePicture(plan) {
    const [[x, y], [rightX, rightY]] = planCorners(plan).map((corner) => this.toScreen(corner));
    const [cos, sin] = [(rightX - x) / plan.width, (rightY - y) / plan.width];
    Object.assign(this.picture.style, {
      width: `${plan.width}px`,
      height: `${plan.height}px`,
      transform: `matrix(${cos}, ${sin}, ${-sin}, ${cos}, ${x}, ${y})`,
    });
  }
}
