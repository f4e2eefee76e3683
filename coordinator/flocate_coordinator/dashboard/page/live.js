// Devices that publish their fixes: a list to search, and dots on the plan.

import { viewer } from "./map.js";
import { $, el, render } from "./shared/dom.js";
import { spot } from "./shared/layers.js";
import { keyOf, sameLevel } from "./shared/levels.js";
import { ago, fixColour, levelName, metres } from "./shared/words.js";
import { choose, chosen, known } from "./state.js";
import { MOST_ROWS, rest, searcher } from "./tables.js";

const MOST_LABELS = 25; // with more on one floor, names and radii would hide the plan

const matches = searcher($("#find-live"), showLive);

function whereabouts(fix) {
  if (fix.status === "unknown") return "Somewhere unknown";
  const parts = [fix.room, levelName(fix), fix.radius != null && `±${metres(fix.radius)}`];
  return (fix.status === "ok" ? "" : "Maybe ") + parts.filter(Boolean).join(" · ");
}

async function pick(name) {
  const { fix } = known.status.live.find((device) => device.name === name);
  if (name === chosen.device) return choose({ device: null });
  await choose({ device: name, ...(fix.status !== "unknown" && { level: keyOf(fix) }) });
  if (fix.x != null) viewer.centre([fix.x, fix.y]);
}

function entry([name, place, seen, colour, picked]) {
  const lines = el(
    "span.grow",
    el("span.row", el("span.grow.clip", name), el("small", seen)),
    el("small.clip", place),
  );
  const attributes = { "aria-pressed": String(picked), onclick: () => pick(name) };
  return el("li", el("button", attributes, el(`span.dot.${colour}`), lines));
}

export function showLive() {
  const { live, now } = known.status;
  const colourOf = ({ fix, seen }) => (known.unreachable ? "muted" : fixColour(fix, now - seen));
  const found = live.filter(({ name, fix }) => matches(name, fix.room, levelName(fix)));

  const here = found.filter(({ fix }) => fix.x != null && sameLevel(fix, viewer.level));
  const dots = here.map((device) => {
    const { name, fix } = device;
    const small = name !== chosen.device && here.length > MOST_LABELS;
    return spot({ ...fix, colour: colourOf(device), label: name, small });
  });
  viewer.draw("live", ...(chosen.overlay === "edit" ? [] : dots));

  const rows = found
    .slice(0, MOST_ROWS)
    .map((one) => [
      one.name,
      whereabouts(one.fix),
      ago(now - one.seen),
      colourOf(one),
      one.name === chosen.device,
    ]);
  const none = live.length
    ? "Nothing matches."
    : "A device appears here once its owner chooses to publish its fixes.";
  render($("#live"), [rows, found.length, none], () =>
    rows.length ? [rows.map(entry), rest(found.length, "li")] : el("li.hint", none),
  );
}
