// Questions and passing messages.

import { button } from "./controls.js";
import { $, el } from "./dom.js";

const TOAST_MS = 5000;

export function toast(text, kind = "plain") {
  $(".toast")?.remove();
  const node = el(`p.toast.${kind}`, { role: "status" }, text);
  document.body.append(node);
  setTimeout(() => node.remove(), kind === "failure" ? 2 * TOAST_MS : TOAST_MS);
  return node;
}

// Whatever a tap started and could not finish is told to the user, in this one place.
addEventListener("unhandledrejection", (event) => {
  if (event.reason.constructor === Error) event.preventDefault(); // anything else is a bug
  toast(event.reason.message, "failure");
});

/**
 * A form in a dialog. `fields` maps names to a label and an input's attributes. `submit` gets their
 * values; if it throws, the dialog shows why and keeps what was typed. `other` is a second, harmful
 * choice: [label, action]. Resolves to what the action returns, or to undefined if cancelled.
 */
export function ask({ title, text, fields = {}, action, danger, submit, other }) {
  const inputs = Object.entries(fields).map(([name, { label, ...attributes }]) =>
    el("label", label, el("input", { name, autocomplete: "off", ...attributes })),
  );
  const problem = el("p.problem", { role: "alert" });
  let result;

  async function attempt(work) {
    choices.disabled = true;
    try {
      result = await work();
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
      choices.disabled = false;
    }
  }
  function onsubmit(event) {
    event.preventDefault();
    const typed = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]);
    attempt(() => submit(Object.fromEntries(typed)));
  }

  const choices = el(
    "fieldset.row",
    other && button(other[0], () => attempt(other[1]), { kind: "danger" }),
    button(action ? "Cancel" : "Close", () => dialog.close()),
    action && button(action, null, { kind: danger ? "danger" : "primary", type: "submit" }),
  );
  const body = typeof text === "string" ? el("p.hint", text) : text;
  const dialog = el(
    "dialog",
    el("form", { onsubmit }, el("h2", title), body, inputs, problem, choices),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(result);
    };
  });
}

/** Text to carry elsewhere, under its QR code if there is one. */
export function handOver({ title, hint, text, qr }) {
  const box = el("textarea", { readonly: true, rows: 5, "aria-label": title }, text);
  function copy() {
    box.select();
    // navigator.clipboard is withheld from plain HTTP on a LAN, which is where these pages live.
    if (document.execCommand("copy")) copier.textContent = "Copied";
  }
  const copier = button("Copy", copy, { kind: "primary" });
  const code = qr && el("img.qr", { src: qr, alt: "The same, as a QR code" });
  return ask({ title, text: [el("p.hint", hint), code, box, copier] });
}
