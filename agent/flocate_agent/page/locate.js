// The Locate tab: the live fix in words.

import { viewer } from "./map.js";
import { iconButton, sentence } from "./shared/controls.js";
import { $, el, render } from "./shared/dom.js";
import { ago, levelName, metres } from "./shared/words.js";
import { choose, colourOf, known, source } from "./state.js";

function describe(fix) {
  if (fix?.release == null) return { colour: "muted", title: "No position yet" };
  if (fix.status === "unknown") {
    return {
      colour: "muted",
      title: "Somewhere unknown",
      detail: `No surveyed access point heard · ${ago(fix.age)}`,
    };
  }
  const place = fix.room ?? levelName(fix);
  const facts = [
    fix.room != null && (fix.floor != null || fix.building != null) && levelName(fix),
    fix.radius != null && `within ${metres(fix.radius)}`,
    ago(fix.age),
  ];
  const detail = facts.filter(Boolean).join(" · ");
  const colour = colourOf(fix);
  const title = { accent: place, warn: `Maybe ${place}`, muted: `Last seen: ${place}` }[colour];
  return { colour, title, detail: colour === "warn" ? `Fits nowhere well · ${detail}` : detail };
}

async function findMe() {
  await choose({ following: true });
  const { x, y } = source().fix;
  viewer.centre([x, y]);
}

export function showLocate() {
  const { fix } = source();
  const data = { ...describe(fix), placed: fix?.x != null, status: known.agent.status };
  render($("#locate"), data, ({ colour, title, detail, placed, status }) => [
    el(
      "div.row",
      el(`span.dot.${colour}`),
      el("div.grow", el("h2", title), detail && el("p", detail)),
      placed && iconButton("locate", "Centre on me", findMe),
    ),
    el(
      "div",
      status.map((text) => el("p.hint", sentence(text))),
    ),
  ]);
}
