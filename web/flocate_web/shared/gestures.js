// Fingers, mouse, wheel and keys, turned into pan(dx, dy), zoom(factor, x, y) and tap(x, y).

const TAP_PIXELS = 10; // a thumb on the move wobbles this much
const KEY_PIXELS = 40;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function listen(surface, { pan, zoom, tap }) {
  const fingers = new Map();
  let tapping = false;

  function where(event) {
    const box = surface.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }
  function grip() {
    const [[x0, y0], [x1, y1] = [x0, y0]] = fingers.values();
    return { x: (x0 + x1) / 2, y: (y0 + y1) / 2, spread: Math.hypot(x1 - x0, y1 - y0) };
  }

  surface.onpointerdown = (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, where(event));
    tapping = fingers.size === 1;
  };
  surface.onpointermove = (event) => {
    if (!fingers.has(event.pointerId)) return;
    const before = grip();
    const [x, y] = where(event);
    if (tapping && Math.hypot(x - before.x, y - before.y) < TAP_PIXELS) return;
    tapping = false;
    fingers.set(event.pointerId, [x, y]);
    const after = grip();
    pan(after.x - before.x, after.y - before.y);
    if (before.spread && after.spread) zoom(after.spread / before.spread, after.x, after.y);
  };
  surface.onpointercancel = (event) => fingers.delete(event.pointerId);
  // Not on the click, which browsers drop just after a flick, and nudge towards nearby buttons.
  surface.onpointerup = (event) => {
    if (fingers.delete(event.pointerId) && tapping) tap(...where(event));
  };
  // Or a dialog that the tap has opened would receive that click.
  surface.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
  surface.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), ...where(event));
  };
  surface.onkeydown = (event) => {
    const middle = [surface.clientWidth / 2, surface.clientHeight / 2];
    if (event.key in ARROWS) pan(...ARROWS[event.key].map((sign) => sign * KEY_PIXELS));
    else if (event.key === "+" || event.key === "=") zoom(1.5, ...middle);
    else if (event.key === "-") zoom(1 / 1.5, ...middle);
    else if (event.key === "Enter") tap(...middle);
    else return;
    event.preventDefault();
  };
}
