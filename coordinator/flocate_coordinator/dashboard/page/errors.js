// Held-back error on the plan. It is known by area, and is painted only where there are scans.

import { ERROR, heat } from "./shared/heat.js";
import { write } from "./shared/layers.js";
import { boundsOf } from "./shared/levels.js";
import { metres } from "./shared/words.js";

const LEAST_LABELLED_PIXELS = 48;

export function errorLayers({ squares, pitch, areas }) {
  const side = areas[0]?.side;
  const keyOf = (x, y) => `${Math.floor(x / side)} ${Math.floor(y / side)}`;
  const byKey = new Map(
    areas.map(({ x, y, mean_error }) => [keyOf(x, y), { mean_error, own: [] }]),
  );
  for (const [x, y] of squares) {
    const area = byKey.get(keyOf(x, y));
    area?.own.push([x, y, area.mean_error]);
  }
  const surveyed = [...byKey.values()].filter(({ own }) => own.length);
  const labels = surveyed.map(({ own, mean_error }) => {
    const [left, bottom, right, top] = boundsOf(own);
    return [[(left + right) / 2, (bottom + top) / 2], metres(mean_error)];
  });
  function figures(pen, view) {
    if (side * view.scale < LEAST_LABELLED_PIXELS) return;
    for (const [at, text] of labels) {
      if (view.inView(at)) write(pen, view, text, ...view.toScreen(at), "accent");
    }
  }
  return {
    ground: heat(
      surveyed.flatMap(({ own }) => own),
      pitch,
      ERROR,
    ),
    figures,
  };
}
