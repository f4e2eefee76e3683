// Members and invites.

import { button } from "./shared/controls.js";
import { ask, handOver } from "./shared/dialogs.js";
import { $, el, render } from "./shared/dom.js";
import { ago, count, duration } from "./shared/words.js";
import { act, known } from "./state.js";
import { badge, MOST_ROWS, rest, searcher, table } from "./tables.js";

const matches = searcher($("#find-device"), showDevices);

$("#invite").onclick = async () => {
  const invite = await ask({
    title: "Invite a device",
    fields: {
      name: { label: "Name", placeholder: "pi-1", required: true, maxlength: 64 },
      count: { label: "Devices that may use it", type: "number", min: 1, value: 1, required: true },
      hours: {
        label: "Hours until it expires",
        type: "number",
        min: 0,
        step: "any",
        value: 24,
        required: true,
      },
    },
    action: "Create",
    submit: ({ name, count, hours }) =>
      act("invite", { name, count: Number(count), hours: Number(hours) }),
  });
  if (!invite) return;
  const hint = "Run this on the device. It is shown only now, and whoever has it can join.";
  await handOver({ title: "The invite", hint, text: `flocate join ${invite.text}`, qr: invite.qr });
};

function revoker(name, text) {
  const submit = () => act("revoke", { name });
  const confirm = () =>
    ask({ title: `Revoke ${name}?`, text, action: "Revoke", danger: true, submit });
  return button("Revoke", confirm, { kind: "quiet", "aria-label": `Revoke ${name}` });
}

function presence({ revoked, online, last_seen }, now) {
  if (revoked) return "Revoked";
  if (online) return "Online";
  return last_seen == null ? "Not seen yet" : `Seen ${ago(now - last_seen)}`;
}

function row({ name, role, revoked, online, seen, software, release, remark }, current) {
  return [
    [name, role === "edge" && badge("edge")],
    [el(online ? "span.dot.good" : "span.dot"), seen],
    software ?? "–",
    [
      release ?? "–",
      release != null && release !== current && !revoked && badge("not current", "warn"),
    ],
    el("small", remark),
    !revoked &&
      revoker(name, "It is shut out at once. Its survey stays in the model until you rebuild."),
  ];
}

export function showDevices() {
  const { devices, invites, current, now } = known.status;
  const found = devices
    .filter(({ name }) => matches(name))
    .sort((one, other) => one.revoked - other.revoked);
  const listed = found
    .slice(0, MOST_ROWS)
    .map((one) => ({ ...one, seen: presence(one, now), last_seen: null }));
  const none = devices.length ? "Nothing matches." : "No device has joined yet. Invite the first.";
  render($("#devices"), [listed, found.length, current, none], () => {
    const headings = ["Name", "State", "Software", "Release", "", ""];
    const rows = listed.map((device) => row(device, current));
    return rows.length ? [table(headings, rows), rest(found.length)] : el("p.hint", none);
  });

  const open = invites.map(({ name, left, expires }) => [name, left, duration(expires - now)]);
  render($("#invites"), open, () =>
    open.map(([name, left, time]) =>
      el(
        "div.row",
        el(
          "span.grow",
          el("b", name),
          el("small", ` is invited: good for ${count(left, "device")}, for ${time}`),
        ),
        revoker(name, "Nobody can join with this invite any more."),
      ),
    ),
  );
}
