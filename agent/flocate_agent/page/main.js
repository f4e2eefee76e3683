// The page's frame: four tabs around one plan.

import { showHistory } from "./history.js";
import { showLocate } from "./locate.js";
import { drawMap, viewer } from "./map.js";
import { showRooms } from "./rooms.js";
import { dropdown, notice, segments } from "./shared/controls.js";
import { $, el, render } from "./shared/dom.js";
import { Editor } from "./shared/editor.js";
import { keyOf, levelPicker, sameLevel } from "./shared/levels.js";
import { choose, chosen, hasPositions, known, level, source, start } from "./state.js";
import { mode, showSurvey, surveyAt } from "./survey.js";

const TABS = {
  locate: ["Locate", "locate"],
  survey: ["Survey", "pin"],
  floors: ["Floors", "layers"],
  history: ["History", "history"],
};

const NO_SOURCE = "No phone has sent a scan yet. The address for its FIND3 app is under History.";

const editor = new Editor(viewer, $("#floors"), (key) => choose({ level: key }));

viewer.onTap = (position) => {
  if (chosen.tab === "survey") surveyAt(position);
  if (chosen.tab === "floors") editor.tap(position);
};

// A lasting complaint can be folded to one line, to free the plan beneath it.
$("#notices").onclick = () => $("#notices").classList.toggle("folded");

function showHeader() {
  const keys = known.levels.map(keyOf);
  const pick = (key) => choose({ level: key, following: false });
  const plain = chosen.tab === "history" || keys.every((key) => sameLevel(key, {}));
  render($("#levels"), [keys, keyOf(level()), plain], ([, key]) =>
    plain ? el("h1", "flocate") : levelPicker(keys, key, pick),
  );
  render($("#devices"), [known.agent.devices, source().name], ([names, name]) =>
    names.length > 1
      ? dropdown("Scans from", names, names.indexOf(name), (i) => choose({ device: names[i] }))
      : el("small.clip", name),
  );
}

function show() {
  const silent = known.agent?.devices.length === 0 && NO_SOURCE;
  const problem = known.unreachable || known.unread || silent || (known.agent && source().problem);
  render($("#notices"), problem, () => problem && notice(problem));
  if (!known.survey) return;

  const { editable } = known.agent;
  const { floors, ...everyones } = TABS;
  const tabs = editable ? TABS : everyones;
  if (!(chosen.tab in tabs)) chosen.tab = known.survey.scans ? "locate" : "survey";
  const { tab } = chosen;
  const open = (name) => choose({ tab: name, following: true });
  render($("nav"), [tab, editable], () => segments(tabs, tab, open));
  for (const name of Object.keys(TABS)) $(`#${name}`).hidden = name !== tab;

  const mapped = { locate: hasPositions(), survey: mode() !== "room", floors: true }[tab];
  $("#map").hidden = !mapped;
  $("#board").hidden = mapped || tab === "history";

  showHeader();
  drawMap();
  editor.show(tab === "floors", known.levels.length > 0);
  if (!$("#board").hidden) showRooms();
  ({ locate: showLocate, survey: showSurvey, history: showHistory })[tab]?.();
}

start(show);
