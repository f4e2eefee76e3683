// The dashboard's frame: the site's name, what it is doing, and its headline figures.

import { showCharts } from "./charts.js";
import { showDevices } from "./devices.js";
import { showLive } from "./live.js";
import { showMap } from "./map.js";
import { showReleases } from "./releases.js";
import { notice } from "./shared/controls.js";
import { $, el, render } from "./shared/dom.js";
import { ago, count, metres, percent, whole } from "./shared/words.js";
import { known, start } from "./state.js";

function progress({ running, stage, done, steps, waiting }) {
  if (!running) return [el("span.dot"), "Stopped"];
  if (!stage) return waiting ? [el("span.dot.warn"), "Idle"] : [el("span.dot.good"), "Up to date"];
  const bar = steps > 0 && [
    el("progress", { value: done, max: steps }),
    el("small", `${done} of ${steps}`),
  ];
  return [el(`span.dot.${waiting ? "warn" : "accent"}`), el("span.clip", stage), bar];
}

function figures({ devices, releases, current, scans, now }) {
  const members = devices.filter((device) => !device.revoked);
  const release = releases.find(({ number }) => number === current);
  const score = release?.score;
  const surveyed = known.levels.filter((level) => level.scans).length;
  const rates = [
    score?.level_rate != null && `floor ${percent(score.level_rate)}`,
    score?.room_rate != null && `room ${percent(score.room_rate)}`,
  ].filter(Boolean);
  const holders = members.filter((device) => device.release === current).length;
  return [
    [
      "Mean error",
      metres(score?.mean_error),
      rates.length ? `right ${rates.join(", ")}` : "not scored yet",
    ],
    release
      ? ["Release", current, `${ago(now - release.time)}, on ${count(holders, "device")}`]
      : ["Release", "–", "none yet"],
    [
      "Devices online",
      members.filter((device) => device.online).length,
      `of ${whole(members.length)}`,
    ],
    ["Scans", whole(scans), `on ${count(surveyed, "floor")}`],
  ];
}

function show() {
  const { status, unreachable } = known;
  render($("#notices"), unreachable ? [unreachable] : status.waiting, (texts) => texts.map(notice));
  if (!status) return;
  const { name, running, stage, done, steps, waiting } = status;
  $("main").hidden = false;
  document.title = `${name} · flocate`;
  render($("h1"), name, () => name);
  const doing = { running: running && !unreachable, stage, done, steps, waiting: waiting.length };
  render($("#progress"), doing, progress);
  render($("#figures"), figures(status), (all) =>
    all.map(([label, value, note]) =>
      el("div.figure", el("small", label), el("b", value), el("small", note)),
    ),
  );
  for (const part of [showMap, showLive, showCharts, showDevices, showReleases]) part();
}

start(show);
addEventListener("resize", () => known.status && showCharts());
