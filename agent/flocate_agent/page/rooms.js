// Rooms as tiles, in place of the plan: tap one to survey it, or see the one that you are in.

import { icon } from "./shared/controls.js";
import { $, el, render } from "./shared/dom.js";
import { count } from "./shared/words.js";
import { chosen, colourOf, known, level, source } from "./state.js";
import { surveyRoom } from "./survey.js";

function empty(surveying) {
  return el(
    "div.empty",
    icon("room"),
    el("h2", surveying ? "Teach it a room" : "Nothing is surveyed yet"),
    el(
      "p.hint",
      "Stand in a room, name it, and let it scan. After two rooms it can tell you which one you are in.",
    ),
  );
}

export function showRooms() {
  const { fix, recording } = source();
  const surveying = chosen.tab === "survey";
  const scans = new Map(level().rooms.map(({ name }) => [name, 0]));
  if (surveying && recording?.active && recording.spot?.x == null) scans.set(recording.label, 0);
  for (const room of known.survey.rooms) scans.set(room.name, room.scans);
  const rooms = [...scans].sort(([one], [other]) => one.localeCompare(other));
  const lit = surveying
    ? recording?.active && recording.label
    : fix && colourOf(fix) === "accent" && fix.room;

  const tile = ([name, taken]) =>
    el(
      `${surveying ? "button" : "div"}.tile${name === lit ? ".on" : ""}`,
      { onclick: surveying ? () => surveyRoom(name) : null },
      el("span.clip", name),
      el("small", taken ? count(taken, "scan") : "Not surveyed by name"),
    );
  render($("#board"), [rooms, lit, surveying], () =>
    rooms.length ? el("div.tiles", rooms.map(tile)) : empty(surveying),
  );
}
