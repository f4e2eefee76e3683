// Icons and the small controls made from them.

import { el, svg } from "./dom.js";

const ICONS = {
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  locate: "M12 5a7 7 0 1 0 .01 0M12 11a1 1 0 1 0 .01 0M12 2v3M12 19v3M2 12h3M19 12h3",
  pin: "M12 21c-4.5-4.5-7-7.5-7-11a7 7 0 0 1 14 0c0 3.5-2.5 6.5-7 11M12 8a2 2 0 1 0 .01 0",
  walk: "M5 17a2 2 0 1 0 .01 0M19 3a2 2 0 1 0 .01 0M6 17l3-8 6 5 3-7",
  room: "M4 4h16v16h-6M9 20H4V4M9 20v-5a5 5 0 0 1 5 5",
  layers: "M12 4l9 5-9 5-9-5zM3 14l9 5 9-5",
  history: "M12 3a9 9 0 1 0 .01 0M12 7v5l3 2",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10H9",
  stop: "M7 7h10v10H7z",
  check: "M5 12l5 5 9-10",
  upload: "M12 15V4M8 8l4-4 4 4M4 15v5h16v-5",
  ruler: "M3 8h18v8H3zM7.5 8v3M12 8v4M16.5 8v3",
  globe: "M12 3a9 9 0 1 0 .01 0M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18",
  move: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.01",
  phone: "M7 3h10v18H7zM11 17.5h2",
};

export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/** `kind` is a class: primary, danger, quiet, tool or chip. */
export function button(label, onclick, { kind = "plain", glyph, ...attributes } = {}) {
  const children = [glyph && icon(glyph), el("span", label)];
  return el(`button.${kind}`, { type: "button", onclick, ...attributes }, children);
}

export function iconButton(glyph, label, onclick) {
  const attributes = { type: "button", title: label, "aria-label": label, onclick };
  return el("button.round", attributes, icon(glyph));
}

/** A row of choices, of which one is on. `options` maps each value to [label, icon]. */
export function segments(options, chosen, choose) {
  const choice = ([value, [label, glyph]]) =>
    button(label, () => choose(value), { glyph, "aria-pressed": String(value === chosen) });
  return el("div.segments", Object.entries(options).map(choice));
}

export function dropdown(label, names, chosen, choose) {
  const options = names.map((name, index) => el("option", { selected: index === chosen }, name));
  const onchange = (event) => choose(event.target.selectedIndex);
  return el("select", { "aria-label": label, onchange }, options);
}

/** A sentence from the server, in which `backticks` mark what to type. */
export const sentence = (text) =>
  text.split("`").map((part, i) => (i % 2 ? el("code", part) : part));

export function notice(text) {
  return el("p.notice", { role: "alert" }, icon("warning"), el("span", sentence(text)));
}
