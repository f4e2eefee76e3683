// Releases, rolling back and rebuilding.

import { button } from "./shared/controls.js";
import { ask } from "./shared/dialogs.js";
import { $, el, render } from "./shared/dom.js";
import { metres, moment, percent, whole } from "./shared/words.js";
import { act, known } from "./state.js";
import { badge, table } from "./tables.js";

$("#rebuild").onclick = () =>
  ask({
    title: "Rebuild the model?",
    text: "Every device sends its survey afresh. Those of lost and revoked devices are dropped for good, and those of devices that are offline are missing until they return.",
    action: "Rebuild",
    danger: true,
    submit: () => act("rebuild"),
  });

function restorer(release, current) {
  const verb = release < current ? "Roll back" : "Restore";
  const confirm = () =>
    ask({
      title: `${verb} to release ${release}?`,
      text: "Every device gets this release, and keeps it until the surveys next change.",
      action: verb,
      submit: () => act("rollback", { release }),
    });
  return button(verb, confirm, { kind: "quiet", "aria-label": `${verb} to release ${release}` });
}

export function showReleases() {
  const { releases, current } = known.status;
  const row = ({ number, time, stage, scans, score, kept }) => [
    [number, number === current && badge("current", "good")],
    moment(time),
    stage,
    whole(scans),
    metres(score?.mean_error),
    percent(score?.level_rate),
    percent(score?.room_rate),
    kept && number !== current && restorer(number, current),
  ];
  const headings = [
    "Release",
    "Made",
    "Model",
    "Scans",
    "Mean error",
    "Right floor",
    "Right room",
    "",
  ];
  render($("#releases"), [releases, current], () =>
    releases.length
      ? table(headings, releases.map(row).reverse())
      : el("p.hint", "The first release follows the first survey by itself."),
  );
}
