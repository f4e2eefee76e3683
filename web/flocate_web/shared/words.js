// Numbers, times and levels in words.

const DASH = "–";
const STALE_SECONDS = 130; // Android may hold back scans for two minutes

export const whole = (number) => number.toLocaleString("en");
export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const metres = (value) => (value == null ? DASH : `${value.toFixed(value < 20 ? 1 : 0)} m`);
export const percent = (share) => (share == null ? DASH : `${Math.round(100 * share)}%`);

export function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, number)) / 3));
  return `${Number((number / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return count(Math.round(seconds / 86400), "day");
}

export function ago(seconds) {
  if (seconds < 10) return "just now";
  return `${duration(seconds < 90 ? seconds - (seconds % 10) : seconds)} ago`;
}

export function moment(unixSeconds) {
  const date = new Date(1000 * unixSeconds);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { timeStyle: "short", dateStyle: today ? undefined : "medium" });
}

export function levelName({ building, floor }) {
  const house = building?.length <= 2 ? `Building ${building}` : building; // "A" or "1" says little
  const named = [house, floor == null ? null : `Floor ${floor}`].filter((part) => part != null);
  return named.join(" · ") || "Main floor";
}

/** The name of the colour that says how far a fix of this age can be trusted. */
export function fixColour({ status }, seconds) {
  return seconds > STALE_SECONDS
    ? "muted"
    : { ok: "accent", uncertain: "warn", unknown: "muted" }[status];
}
