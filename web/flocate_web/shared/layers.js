// What is drawn over a plan. A layer is a function of the canvas's pen and the viewer.

import { boundsOf } from "./levels.js";

const FONT = "600 12px system-ui, sans-serif";

export function trace(pen, view, points) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...view.toScreen(point));
}

function circle(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

export function write(pen, view, text, x, y, colour = "text") {
  Object.assign(pen, {
    font: FONT,
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
  });
  Object.assign(pen, {
    lineWidth: 3,
    strokeStyle: view.colour("card"),
    fillStyle: view.colour(colour),
  });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** The least of 1, 2, 5, 10, 20… that reaches `value`. */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return Number((power * [1, 2, 5, 10].find((step) => step * power >= value)).toPrecision(1));
}

export function grid(pen, view) {
  const step = roundUp(50 / view.scale);
  const [x0, y0] = view.toScreen([
    Math.floor(view.left / step) * step,
    Math.ceil(view.top / step) * step,
  ]);
  pen.fillStyle = view.colour("line");
  for (let x = x0; x < view.width; x += step * view.scale) pen.fillRect(x, 0, 1, view.height);
  for (let y = y0; y < view.height; y += step * view.scale) pen.fillRect(0, y, view.width, 1);
}

export function scaleBar(pen, view) {
  const metres = roundUp(40 / view.scale);
  const [length, y] = [metres * view.scale, view.height - 38];
  pen.fillStyle = view.colour("muted");
  pen.fillRect(16, y, length, 2);
  for (const x of [16, 14 + length]) pen.fillRect(x, y - 4, 2, 4);
  write(pen, view, `${metres} m`, 16 + length / 2, y - 10, "muted");
}

export const rooms = (list) => (pen, view) => {
  pen.font = FONT;
  for (const { name, outline } of list) {
    const [left, top, right, bottom] = boundsOf(outline.map((corner) => view.toScreen(corner)));
    if (right < 0 || bottom < 0 || left > view.width || top > view.height) continue;
    trace(pen, view, outline);
    pen.closePath();
    Object.assign(pen, { lineWidth: 1.25, strokeStyle: view.colour("room") });
    pen.stroke();
    if (right - left > 24 && bottom - top > 14 && pen.measureText(name).width < right - left - 4) {
      write(pen, view, name, (left + right) / 2, (top + bottom) / 2);
    }
  }
};

/** A position: a dot, with its radius in metres and its label, unless it is `small`. */
export const spot =
  ({ x, y, radius, label, colour = "accent", hollow, small }) =>
  (pen, view) => {
    const at = view.toScreen([x, y]);
    pen.fillStyle = pen.strokeStyle = view.colour(colour);
    if (small) {
      circle(pen, at, 3.5);
      return pen.fill();
    }
    if (radius) {
      circle(pen, at, radius * view.scale);
      pen.globalAlpha = 0.15;
      pen.fill();
      pen.globalAlpha = 0.6;
      pen.stroke();
      pen.globalAlpha = 1;
    }
    circle(pen, at, hollow ? 10 : 7.5);
    pen.lineWidth = 2.5;
    if (!hollow) {
      pen.fill();
      pen.strokeStyle = "white";
    }
    pen.stroke();
    if (label) write(pen, view, label, at[0], at[1] - 20, colour);
  };

/** Points joined in order. */
export const path =
  (points, { colour = "accent", closed } = {}) =>
  (pen, view) => {
    trace(pen, view, points);
    pen.fillStyle = pen.strokeStyle = view.colour(colour);
    if (closed) {
      pen.closePath();
      pen.globalAlpha = 0.15;
      pen.fill();
      pen.globalAlpha = 1;
    }
    Object.assign(pen, { lineWidth: 2.5, lineJoin: "round" });
    pen.stroke();
    for (const point of points) {
      circle(pen, view.toScreen(point), 4.5);
      pen.fill();
    }
  };
