// The plan, under coverage or held-back error, and its editor.

import { errorLayers } from "./errors.js";
import { button, segments } from "./shared/controls.js";
import { $, el, render } from "./shared/dom.js";
import { Editor } from "./shared/editor.js";
import { COVERAGE, ERROR, heat, legend } from "./shared/heat.js";
import { findLevel, keyOf, levelPicker } from "./shared/levels.js";
import { Viewer } from "./shared/viewer.js";
import { count, percent } from "./shared/words.js";
import { choose, chosen, known } from "./state.js";

const OVERLAYS = {
  none: ["Plan"],
  coverage: ["Coverage"],
  error: ["Error"],
  edit: ["Edit", "edit"],
};

export const viewer = new Viewer($("#map"));
const editor = new Editor(viewer, $("#editor"), (key) => choose({ level: key }));
viewer.onTap = (position) => chosen.overlay === "edit" && editor.tap(position);

let painted = {};

/** Why there is nothing to see, if so. */
function blank(level, { squares, areas, rooms }) {
  if (chosen.overlay === "edit") return null;
  if (level.plan?.measured === false)
    return "This plan is not laid in place yet, so nobody can survey on it.";
  if (rooms.length && !squares.length && chosen.overlay !== "none") {
    const figure = ({ scans, hit_rate }) =>
      chosen.overlay === "error" ? `${percent(hit_rate)} right` : count(scans, "scan");
    return `Surveyed by room: ${rooms.map((room) => `${room.name} (${figure(room)})`).join(", ")}.`;
  }
  if (chosen.overlay === "error" && !areas.length) return "No held-back error is known here yet.";
  return level.plan || level.rooms.length || squares.length ? null : "This floor has no plan yet.";
}

function paint(map, overlay) {
  if (overlay === "error") return { ...errorLayers(map), scale: ERROR };
  if (overlay === "none" || !map.squares.length) return {};
  return { ground: heat(map.squares, map.pitch, COVERAGE), scale: COVERAGE };
}

export function showMap() {
  const { map, levels } = known;
  const { overlay } = chosen;
  const level = findLevel(levels, map.key);
  viewer.show(level, map.squares);

  if (painted.map !== map || painted.overlay !== overlay)
    painted = { map, overlay, ...paint(map, overlay) };
  viewer.draw("ground", painted.ground);
  viewer.draw("figures", painted.figures);
  render($("#legend"), painted.scale ?? null, (scale) => scale && legend(scale));

  const pick = (key) => choose({ level: key, device: null });
  render($("#levels"), [levels.map(keyOf), keyOf(level)], ([keys, key]) =>
    keys.length ? levelPicker(keys, key, pick) : el("h2", "Floors"),
  );
  render($("#overlays"), overlay, () =>
    segments(OVERLAYS, overlay, (next) => choose({ overlay: next })),
  );
  const setUp = button("Set it up", () => choose({ overlay: "edit" }), { kind: "quiet" });
  render(
    $("#blank"),
    [blank(level, map), level.plan],
    ([text]) => text && el("p", text, !level.plan?.measured && setUp),
  );
  $("#editor").hidden = overlay !== "edit";
  editor.show(overlay === "edit", levels.length > 0);
}
