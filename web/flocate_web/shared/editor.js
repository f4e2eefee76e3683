// Setting up a level: which tools there are, and collecting the taps that they ask for.

import { call } from "./api.js";
import { button } from "./controls.js";
import { el, render } from "./dom.js";
import * as edits from "./edits.js";
import { path, spot, trace } from "./layers.js";
import { boundsOf, keyOf } from "./levels.js";

const SNAP_PIXELS = 10;

export class Editor {
  #open = false;
  #hasLevels = false;
  #marking = null; // {prompt, most, enough, snap, draw, points} while a tool waits for taps

  /** `changed(key)` is awaited after each edit, with the level that should be in view. */
  constructor(viewer, panel, changed) {
    Object.assign(this, { viewer, panel, changed });
  }

  get level() {
    return this.viewer.level;
  }

  /** Call after the viewer has been given its level. */
  show(open, hasLevels) {
    const marking = this.#marking;
    if (marking && (!open || marking.subject !== this.#subject())) this.#finish(null);
    this.#open = open;
    this.#hasLevels = hasLevels;
    this.#refresh();
  }

  tap(position) {
    if (!this.#marking) {
      const room = this.#roomAt(position);
      return room && edits.changeRoom(this, room);
    }
    const { points, most, snap } = this.#marking;
    points.push(snap ? this.#snapped(position) : position);
    return points.length === most ? this.#finish(points) : this.#refresh();
  }

  /** Resolves to the tapped positions, or to null if the user gives up. */
  mark(marking) {
    return new Promise((resolve) => {
      const draw = (points) => [path(points)];
      this.#marking = { draw, ...marking, subject: this.#subject(), points: [], resolve };
      this.#refresh();
    });
  }

  async save(method, route, body, query = {}) {
    const full = { ...keyOf(this.level), ...query };
    await call(method, route, { query: full, body });
    await this.changed(keyOf(full));
    return true;
  }

  #subject() {
    return JSON.stringify([keyOf(this.level), this.level.plan]);
  }

  #finish(points) {
    this.#marking.resolve(points);
    this.#marking = null;
    this.#refresh();
  }

  #refresh() {
    const { plan, pins, rooms, scans } = this.level;
    const marking = this.#marking;
    const pinned = pins.map((pin) => spot({ ...pin, colour: "room", label: "Pin" }));
    const marks = marking ? marking.draw(marking.points) : [];
    this.viewer.draw("editor", ...(this.#open ? pinned : []), ...marks);
    const data = [this.#hasLevels, plan, pins.length, rooms.length, scans > 0];
    const step = marking && [marking.prompt(marking.points.length), marking.points.length];
    render(this.panel, [data, step], () => (marking ? this.#steps(marking) : this.#tools()));
  }

  #steps({ prompt, enough, points }) {
    const back = () => {
      points.pop();
      this.#refresh();
    };
    const done = { kind: "primary", glyph: "check", disabled: !enough?.(points.length) };
    return [
      el("p.prompt", prompt(points.length)),
      el(
        "div.row",
        button("Cancel", () => this.#finish(null)),
        button("Back", back, { glyph: "undo", disabled: !points.length }),
        enough && button("Done", () => this.#finish(points), done),
      ),
    ];
  }

  #tools() {
    const { plan, pins, rooms, scans } = this.level;
    const tool = (label, glyph, edit, kind = "tool") =>
      button(label, () => edit(this), { glyph, kind });
    const only = (prompt, ...buttons) => [el("p.prompt", prompt), el("div.row", buttons)];
    if (!this.#hasLevels) {
      const add = tool("Add a floor", "plus", edits.addLevel, "primary");
      return only("Add a floor, then upload a picture of its plan.", add);
    }
    if (plan && !plan.measured) {
      const replace = tool("Replace", null, edits.upload, "plain");
      // A length alone would leave the picture out of step with what is already on the level.
      return scans > 0 || rooms.length > 0
        ? only(
            "Does the picture fit the rooms and scans? They have not moved.",
            replace,
            tool("It fits", null, edits.accept, "plain"),
            tool("Line up", "move", edits.lineUp, "primary"),
          )
        : only(
            "Set the plan's scale: mark something whose length you know.",
            replace,
            tool("Mark a length", "ruler", edits.measure, "primary"),
          );
    }
    const placed = plan || scans > 0 || rooms.length > 0;
    const hints = [
      !plan && "A plan can be a PNG, a JPEG or a PDF, or a ROS map with its YAML file.",
      plan && !rooms.length && "Draw rooms to get their names in fixes.",
      rooms.length > 0 && "Tap a room to rename or delete it.",
    ];
    return [
      el("p.hint", hints.find(Boolean)),
      el(
        "div.tools",
        tool(
          plan ? "New plan" : "Upload a plan",
          "upload",
          edits.upload,
          plan ? "tool" : "primary",
        ),
        placed && tool("Draw room", "room", edits.drawRoom),
        plan && tool("Scale", "ruler", edits.measure),
        plan && tool("Line up", "move", edits.lineUp),
        placed && tool(pins.length ? "Repin" : "Pin to globe", "globe", edits.pin),
        tool("Add floor", "plus", edits.addLevel),
        tool("Remove", "trash", edits.removeLevel),
      ),
    ];
  }

  /** Neighbouring rooms should share their corners. */
  #snapped([x, y]) {
    const near = ([cornerX, cornerY]) =>
      Math.hypot(cornerX - x, cornerY - y) * this.viewer.scale < SNAP_PIXELS;
    return this.level.rooms.flatMap((room) => room.outline).find(near) ?? [x, y];
  }

  #roomAt(position) {
    const { pen } = this.viewer;
    const onCanvas = this.viewer.toScreen(position).map((pixels) => pixels * devicePixelRatio);
    const holds = (room) => {
      trace(pen, this.viewer, room.outline);
      return pen.isPointInPath(...onCanvas, "evenodd");
    };
    const size = ({ outline }) => {
      const [left, bottom, right, top] = boundsOf(outline);
      return (right - left) * (top - bottom);
    };
    return this.level.rooms.filter(holds).sort((one, other) => size(one) - size(other))[0];
  }
}
