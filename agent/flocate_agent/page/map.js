// What the agent draws on the plan: coverage, where to go next, the recording and the live fix.

import { $, render } from "./shared/dom.js";
import { COVERAGE, heat, legend } from "./shared/heat.js";
import { path, spot } from "./shared/layers.js";
import { sameLevel } from "./shared/levels.js";
import { Viewer } from "./shared/viewer.js";
import { chosen, colourOf, coverage, level, source } from "./state.js";

const GLIDE_MS = 450;

export const viewer = new Viewer($("#map"));

let painted = {};
let glide = null;

export function drawMap() {
  const { squares, pitch, next } = coverage();
  const { fix, recording } = source();
  const surveying = chosen.tab === "survey";
  const covered = chosen.tab !== "locate" || !level().plan;
  viewer.show(level(), squares);

  if (painted.squares !== squares) painted = { squares, layer: heat(squares, pitch, COVERAGE) };
  viewer.draw("ground", covered && painted.layer);
  render($("#legend"), covered && squares.length > 0, (wanted) => wanted && legend(COVERAGE));

  const target = surveying && next?.x != null && !recording?.active;
  viewer.draw("next", target && spot({ ...next, label: "Next", colour: "warn", hollow: true }));
  viewer.draw("recording", ...(surveying ? recordingLayers(recording) : []));

  // While scans are being labelled, a dot would only tempt the surveyor to tap on it.
  const shown = chosen.tab === "locate" || (surveying && !recording?.active);
  viewer.draw("fix", shown && fix?.x != null && sameLevel(fix, level()) && fixLayer(fix));
}

function recordingLayers(recording) {
  if (!recording?.active || recording.spot?.x == null) return [];
  if (!sameLevel(recording.spot, level())) return [];
  const taps = recording.waypoints?.length
    ? recording.waypoints
    : [[recording.spot.x, recording.spot.y]];
  const [x, y] = taps.at(-1);
  return [path(taps, { colour: "text" }), spot({ x, y, colour: "text", hollow: true })];
}

/** The dot glides to each new fix, which is easier to follow than a jump. */
function fixLayer(fix) {
  const to = [fix.x, fix.y, fix.radius ?? 0];
  if (String(to) !== String(glide?.to)) {
    const from = glide && sameLevel(glide.fix, fix) ? position() : to;
    const walksOut = viewer.inView(from) && !viewer.inView(to);
    if (walksOut && chosen.tab === "locate") viewer.centre(to);
    glide = { from, to, fix, start: performance.now() };
  }
  const colour = colourOf(fix);
  return (pen, view) => {
    const [x, y, radius] = position();
    spot({ x, y, radius, colour })(pen, view);
    if (performance.now() - glide.start < GLIDE_MS) view.redraw();
  };
}

function position() {
  const left = Math.max(0, 1 - (performance.now() - glide.start) / GLIDE_MS) ** 3;
  return glide.to.map((value, index) => value + (glide.from[index] - value) * left);
}
