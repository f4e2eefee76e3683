// Lattice squares in colour, and the key to them.

import { el } from "./dom.js";

// Each square is one pixel of a tile, so a frame costs the same however many squares there are.
const TILE = 64;

/** Each step is [least value, red, green, blue, opacity]. */
export const COVERAGE = {
  unit: "scans",
  steps: [
    [1, 16, 185, 129, 50],
    [3, 16, 185, 129, 90],
    [10, 16, 185, 129, 145],
    [30, 16, 185, 129, 205],
  ],
};
export const ERROR = {
  unit: "m",
  steps: [
    [0, 56, 152, 236, 130],
    [3, 250, 210, 70, 160],
    [6, 245, 140, 50, 170],
    [12, 215, 45, 70, 180],
  ],
};

/** A layer of `squares`, each [x, y, value] by its centre, `pitch` metres wide. */
export function heat(squares, pitch, { steps }) {
  const tiles = new Map();
  const colours = steps.map((step) => Uint8Array.from(step.slice(1)));
  for (const [x, y, value] of squares) {
    const [column, row] = [Math.floor(x / pitch), Math.floor(-y / pitch)];
    const [across, down] = [Math.floor(column / TILE), Math.floor(row / TILE)];
    const key = `${across} ${down}`;
    if (!tiles.has(key)) tiles.set(key, { across, down, pixels: new ImageData(TILE, TILE) });
    const colour =
      colours[
        Math.max(
          0,
          steps.findLastIndex(([least]) => value >= least),
        )
      ];
    tiles
      .get(key)
      .pixels.data.set(colour, 4 * ((row - down * TILE) * TILE + column - across * TILE));
  }
  for (const tile of tiles.values()) {
    tile.canvas = el("canvas", { width: TILE, height: TILE });
    tile.canvas.getContext("2d").putImageData(tile.pixels, 0, 0);
  }
  return (pen, view) => {
    const side = TILE * pitch;
    pen.imageSmoothingEnabled = false;
    for (const { across, down, canvas } of tiles.values()) {
      const corner = view.toScreen([across * side, -down * side]);
      pen.drawImage(canvas, ...corner, side * view.scale, side * view.scale);
    }
  };
}

export function legend({ steps, unit }) {
  const swatches = steps.map(([least, red, green, blue, opacity], index) => {
    const swatch = el("i");
    swatch.style.background = `rgb(${red} ${green} ${blue} / ${opacity / 255})`;
    return [swatch, least ? `${least}+` : `<${steps[index + 1][0]}`];
  });
  return el("p.legend", swatches, el("span", ` ${unit}`));
}
