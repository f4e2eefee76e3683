// The History tab: what has been surveyed, to rename or delete; and adding a FIND3 phone.

import { post } from "./shared/api.js";
import { button, iconButton } from "./shared/controls.js";
import { ask, handOver, toast } from "./shared/dialogs.js";
import { $, el, render } from "./shared/dom.js";
import { keyOf } from "./shared/levels.js";
import { count, levelName, moment } from "./shared/words.js";
import { known, refresh } from "./state.js";

const LISTED = 8; // of a kind, until the rest are asked for
const KINDS = { walk: "Walk", poses: "Robot run" };

const expanded = [];

function remove(name, scans, what) {
  async function submit() {
    const { deleted } = await post("survey/delete", what);
    toast(`Deleted ${count(deleted, "scan")}.`);
    await refresh();
  }
  const text = `Its ${count(scans, "scan")} will be gone for good.`;
  return ask({ title: `Delete ${name}?`, text, action: "Delete", danger: true, submit });
}

function rename(room) {
  return ask({
    title: "Rename the room",
    fields: { to: { label: "Name", value: room, required: true, maxlength: 200 } },
    action: "Rename",
    submit: ({ to }) => post("survey/rename", { room, to }).then(refresh),
  });
}

function entry(name, scans, what, note) {
  return el(
    "li.row",
    el("div.grow", el("span.clip", name), el("small", count(scans, "scan"), note && ` · ${note}`)),
    what.room != null && iconButton("edit", `Rename ${name}`, () => rename(name)),
    iconButton("trash", `Delete ${name}`, () => remove(name, scans, what)),
  );
}

function group(title, items, toEntry) {
  const listed = expanded.includes(title) ? items : items.slice(0, LISTED);
  function expand() {
    expanded.push(title);
    showHistory();
  }
  const more =
    listed.length < items.length && button(`Show all ${items.length}`, expand, { kind: "quiet" });
  return items.length > 0 && [el("h2", title), el("ul", listed.map(toEntry)), more];
}

function addPhone() {
  const text = known.agent.find3_url;
  const hint =
    "Paste this as the server address in the FIND3 scanner app. Once the phone scans, choose it at the top of this page.";
  return handOver({ title: "Scan with a phone", hint, text });
}

export function showHistory() {
  const { scans, visits, rooms, levels } = known.survey;
  const { find3_url } = known.agent;
  const visitName = ({ kind, label }) => (label === kind && KINDS[kind]) || label || "Import";
  render($("#history"), [known.survey, expanded, find3_url], () => [
    el("p.hint", scans ? `${count(scans, "scan")} on this device.` : "Nothing is surveyed yet."),
    group("Latest", visits, (one) =>
      entry(visitName(one), one.scans, { visit: one.id }, moment(one.time)),
    ),
    group("Rooms", rooms, (one) => entry(one.name, one.scans, { room: one.name })),
    group("Floors", levels, (one) => entry(levelName(one), one.scans, { level: keyOf(one) })),
    find3_url && button("Scan with a FIND3 phone", addPhone, { kind: "quiet", glyph: "phone" }),
  ]);
}
