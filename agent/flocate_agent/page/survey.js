// The Survey tab: standing, walking or naming a room, and how the recording is going.

import { viewer } from "./map.js";
import { post } from "./shared/api.js";
import { button, segments } from "./shared/controls.js";
import { ask, toast } from "./shared/dialogs.js";
import { $, el, render } from "./shared/dom.js";
import { keyOf } from "./shared/levels.js";
import { count } from "./shared/words.js";
import {
  choose,
  chosen,
  coverage,
  hasPositions,
  known,
  level,
  refresh,
  refreshState,
  source,
} from "./state.js";

const MODES = { stand: ["Stand", "pin"], walk: ["Walk", "walk"], room: ["Room", "room"] };
const PROMPTS = {
  stand: "Tap where you are standing",
  walk: "Tap where you set off",
  room: "Which room are you in?",
};
const ROOM_SCANS = 10; // a room has more to it than one spot has

export const mode = () => (hasPositions() ? (chosen.mode ?? "stand") : "room");

async function act(route, body = {}) {
  await post(`survey/${route}`, { ...body, device: source().name });
  await refreshState();
}

export function surveyAt([x, y]) {
  navigator.vibrate?.(10);
  return act(mode() === "walk" ? "waypoint" : "stand", { ...keyOf(level()), x, y });
}

export const surveyRoom = (room) => act("stand", { ...keyOf(level()), room, scans: ROOM_SCANS });

function nameRoom() {
  const room = { label: "Room", placeholder: "Kitchen", required: true, maxlength: 200 };
  const submit = (values) => surveyRoom(values.room);
  return ask({ title: PROMPTS.room, fields: { room }, action: "Start scanning", submit });
}

async function undo() {
  await act("stop");
  const { visit, kind, saved } = source().recording;
  if (visit == null) return;
  async function submit() {
    const { deleted } = await post("survey/delete", { visit });
    toast(`Deleted ${count(deleted, "scan")}.`);
    await refresh();
  }
  const title = `Delete this walk's ${count(saved, "scan")}?`;
  await (kind === "stand" ? submit() : ask({ title, action: "Delete", danger: true, submit }));
}

async function switchTo(next) {
  if (source().recording?.active) await act("stop");
  await choose({ mode: next });
}

function advice() {
  const { next } = coverage();
  if (mode() === "room" && hasPositions()) return "Tap its tile, or name a new one.";
  if (mode() === "room")
    return known.survey.scans ? known.survey.advice : "No floor plan is needed.";
  if (next) return `Next, the orange ring: ${next.reason}.`;
  return mode() === "walk"
    ? "Then walk steadily, and tap at each turn."
    : "A spot every few metres is enough.";
}

function progress(recording, kept) {
  const { active, kind, label, saved, wanted, waiting, skipped, error, spot } = recording ?? {};
  if (active && kind === "stand") {
    const title = spot?.x == null ? `Move around ${label}` : "Stay where you are";
    const detail = saved ? `${saved} of ${count(wanted, "scan")}` : "Waiting for a fresh scan…";
    return { title, detail, done: saved / wanted };
  }
  if (active) {
    const title = kind === "walk" ? "Walk steadily, and tap at each turn" : "Following a robot";
    const counts = [`${count(saved, "scan")} saved`, `${waiting} to be placed`];
    if (skipped) counts.push(`${skipped} skipped`);
    return { title, detail: counts.join(" · ") };
  }
  const title = kept ? `Saved ${count(saved, "scan")}. ${PROMPTS[mode()]}` : PROMPTS[mode()];
  return error ? { title, error } : { title, detail: advice() };
}

function showNext() {
  const { x, y } = coverage().next;
  viewer.centre([x, y]);
}

function actions({ active, kind, kept, byRoom, mapped, editable, suggests }) {
  const primary = (label, glyph, action) => button(label, action, { kind: "primary", glyph });
  if (active && kind === "walk") {
    const back = button("Undo tap", () => act("back"), { glyph: "undo" });
    return [back, primary("Finish", "check", () => act("stop"))];
  }
  const undoing = button("Undo", undo, { glyph: "undo", disabled: !active && !kept });
  if (active) return [undoing, primary("Stop", "stop", () => act("stop"))];
  const toFloors = () => choose({ tab: "floors" });
  return [
    kept || mapped || !editable ? undoing : button("Use a plan", toFloors, { glyph: "layers" }),
    byRoom && primary("New room", "plus", nameRoom),
    !byRoom && suggests && button("Where next", showNext, { glyph: "locate" }),
  ];
}

let awake = null;

/** While a recording runs the screen stays on, and a buzz says when it is over. */
function attend(active) {
  if (active === Boolean(awake)) return;
  if (!active && navigator.userActivation?.hasBeenActive) navigator.vibrate?.(80);
  awake?.then((lock) => lock?.release());
  awake = active ? Promise.resolve(navigator.wakeLock?.request()).catch(() => null) : null;
}

export function showSurvey() {
  const { recording } = source();
  const active = Boolean(recording?.active);
  const kept = known.survey.visits.some((visit) => visit.id === recording?.visit);
  attend(active);

  render($("#progress"), progress(recording, kept), ({ title, detail, error, done }) => [
    el("p.prompt", title),
    el("p.hint", detail),
    el("p.problem", error),
    done != null && el("progress", { value: done }),
  ]);
  const mapped = hasPositions();
  const { editable } = known.agent;
  const byRoom = mode() === "room";
  const suggests = coverage().next?.x != null;
  const situation = { active, kind: recording?.kind, kept, byRoom, mapped, editable, suggests };
  render($("#actions"), situation, actions);
  $("#modes").hidden = !mapped;
  render($("#modes"), mode(), (now) => segments(MODES, now, switchTo));
}
