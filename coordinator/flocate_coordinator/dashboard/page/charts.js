// Accuracy and traffic over time.

import { $, el, render, svg } from "./shared/dom.js";
import { roundUp } from "./shared/layers.js";
import { bytes, metres, moment, percent } from "./shared/words.js";
import { known } from "./state.js";

const HEIGHT = 170;
const [LEFT, RIGHT, TOP, BOTTOM] = [56, 10, 10, 24];
const COLOURS = ["accent", "good"];

/** `lines` maps names to points [x, y]; `xText` and `yText` put those into words. */
function chart(width, lines, xText, yText) {
  const points = Object.values(lines).flat();
  if (!points.length) return el("p.hint", "Nothing to show yet.");
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [first, last, highest] = [Math.min(...xs), Math.max(...xs), Math.max(...ys) || 1];
  const step = roundUp(highest / 4);
  const ticks = Array.from({ length: Math.ceil(highest / step) + 1 }, (_, index) => index * step);
  const across = (x) =>
    LEFT + (width - LEFT - RIGHT) * (last > first ? (x - first) / (last - first) : 0.5);
  const up = (y) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * y) / ticks.at(-1);

  const rule = (y) => [
    svg("line", { x1: LEFT, x2: width - RIGHT, y1: up(y), y2: up(y) }),
    svg("text", { x: LEFT - 8, y: up(y) + 4, "text-anchor": "end" }, yText(y)),
  ];
  const ends = Object.entries(last > first ? { start: first, end: last } : { middle: first });
  const end = ([anchor, x]) =>
    svg("text", { x: across(x), y: HEIGHT - 4, "text-anchor": anchor }, xText(x));
  const mark = ([x, y]) =>
    svg("circle", { cx: across(x), cy: up(y), r: 3 }, svg("title", {}, `${xText(x)}: ${yText(y)}`));
  const curve = (line, index) =>
    svg(
      "g",
      { class: COLOURS[index] },
      svg("polyline", { points: line.map(([x, y]) => [across(x), up(y)]).join(" ") }),
      line.map(mark),
    );
  const key = Object.keys(lines).map((name, index) => [
    el(`span.dot.${COLOURS[index]}`),
    `${name}  `,
  ]);
  const parts = [ticks.map(rule), ends.map(end), Object.values(lines).map(curve)];
  return [
    svg("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img" }, parts),
    el("p.legend", key),
  ];
}

export function showCharts() {
  const { releases, now, bytes_up, bytes_down } = known.status;
  const width = $("#accuracy").clientWidth;

  const scored = (name) =>
    releases
      .filter(({ score }) => score?.[name] != null)
      .map(({ number, score }) => [number, score[name]]);
  // A site surveyed by room has no error in metres.
  const [accuracy, unit] = scored("mean_error").length
    ? [{ "Mean error": scored("mean_error") }, metres]
    : [{ "Right room": scored("room_rate") }, percent];
  render($("#accuracy"), [accuracy, width], () =>
    chart(width, accuracy, (number) => `Release ${number}`, unit),
  );

  const samples = bytes_up ? [...releases, { time: now, bytes_up, bytes_down }] : [];
  const traffic = {
    "From devices": samples.map((sample) => [sample.time, sample.bytes_up]),
    "To devices": samples.map((sample) => [sample.time, sample.bytes_down]),
  };
  render($("#traffic"), [releases.length, bytes_up, bytes_down, width], () =>
    chart(width, traffic, moment, bytes),
  );
}
