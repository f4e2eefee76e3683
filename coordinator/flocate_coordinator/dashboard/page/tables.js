// Long lists: as tables, cut to a length that stays quick, with a search to reach the rest.

import { el } from "./shared/dom.js";
import { whole } from "./shared/words.js";

export const MOST_ROWS = 100;

export function table(headings, rows) {
  const head = el(
    "tr",
    headings.map((heading) => el("th", heading)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      cells.map((cell) => el("td", cell)),
    ),
  );
  return el("table", el("thead", head), el("tbody", body));
}

export const badge = (text, colour = "muted") => el(`span.badge.${colour}`, text);

export function rest(found, tag = "p") {
  return (
    found > MOST_ROWS && el(`${tag}.hint`, `Search to see the other ${whole(found - MOST_ROWS)}.`)
  );
}

/** Returns a test of whether any of its texts holds what is typed in `input`. */
export function searcher(input, onChange) {
  input.oninput = onChange;
  return (...texts) =>
    texts.some((text) => text?.toLowerCase().includes(input.value.trim().toLowerCase()));
}
