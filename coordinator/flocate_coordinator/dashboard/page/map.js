// The plan, under coverage or held-back error, and its editor.

import { button, segments } from "./shared/controls.js";
import { $, el, render } from "./shared/dom.js";
import { Editor } from "./shared/editor.js";
import { COVERAGE, ERROR, heat, legend } from "./shared/heat.js";
import { findLevel, keyOf, levelPicker } from "./shared/levels.js";
import { Viewer } from "./shared/viewer.js";
import { count } from "./shared/words.js";
import { choose, chosen, known } from "./state.js";

const OVERLAYS = { none: ["Plan"], coverage: ["Coverage"], error: ["Error"], edit: ["Edit", "edit"] };

export const viewer = new Viewer($("#map"));
const editor = new Editor(viewer, $("#editor"), (key) => choose({ level: key }));
viewer.onTap = (position) => chosen.overlay === "edit" && editor.tap(position);

let painted;

/** Why there is nothing to see, if so. */
function blank(level, { coverage, error, rooms }) {
  if (chosen.overlay === "edit") return null;
  if (chosen.overlay === "error" && !error.squares.length) return "No held-back error is known here yet.";
  if (level.plan?.measured === false) return "This plan has no scale yet, so nobody can survey on it.";
  if (level.plan || coverage.squares.length) return null;
  const surveyed = rooms.map(([name, scans]) => `${name} (${count(scans, "scan")})`);
  return rooms.length ? `Surveyed by room: ${surveyed.join(", ")}.` : "This floor has no plan yet.";
}

export function showMap() {
  const { map, levels } = known;
  const { overlay } = chosen;
  const level = findLevel(levels, map.key);
  viewer.show(level, map.coverage.squares);

  const [{ squares, pitch }, scale] = overlay === "error" ? [map.error, ERROR] : [map.coverage, COVERAGE];
  const coloured = overlay !== "none" && squares.length > 0;
  if (painted?.squares !== squares) painted = { squares, layer: heat(squares, pitch, scale) };
  viewer.draw("ground", coloured && painted.layer);
  render($("#legend"), coloured && scale, () => coloured && legend(scale));

  const pick = (key) => choose({ level: key, device: null });
  render($("#levels"), [levels.map(keyOf), keyOf(level)], ([keys, key]) =>
    keys.length ? levelPicker(keys, key, pick) : el("h2", "Floors"),
  );
  render($("#overlays"), overlay, () => segments(OVERLAYS, overlay, (next) => choose({ overlay: next })));
  const setUp = button("Set it up", () => choose({ overlay: "edit" }), { kind: "quiet" });
  render($("#blank"), blank(level, map), (text) => text && el("p", text, overlay !== "error" && setUp));
  $("#editor").hidden = overlay !== "edit";
  editor.show(overlay === "edit", levels.length > 0);
}
