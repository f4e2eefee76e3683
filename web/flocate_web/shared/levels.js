// Which levels there are, and the geometry that the pages need of them.

import { dropdown } from "./controls.js";
import { levelName } from "./words.js";

export const keyOf = ({ building, floor }) => ({
  building: building ?? null,
  floor: floor ?? null,
});
const idOf = (level) => JSON.stringify(keyOf(level));
export const sameLevel = (one, other) => idOf(one) === idOf(other);
export const emptyLevel = (key) => ({ ...keyOf(key), plan: null, rooms: [], pins: [], scans: 0 });

/** The site's levels and those known only from scans, each with its count of scans, in order. */
export function mergeLevels(site, surveyed) {
  const levels = new Map();
  for (const level of [...site.levels, ...surveyed]) {
    levels.set(idOf(level), { ...(levels.get(idOf(level)) ?? emptyLevel(level)), ...level });
  }
  const byName = new Intl.Collator([], { numeric: true }).compare;
  return [...levels.values()].sort(
    (one, other) => byName(one.building ?? "", other.building ?? "") || one.floor - other.floor,
  );
}

/** The level that `key` names, or else the first. */
export function findLevel(levels, key) {
  return (key && levels.find((level) => sameLevel(level, key))) ?? levels[0] ?? emptyLevel({});
}

export function levelPicker(keys, chosen, choose) {
  const index = keys.findIndex((key) => sameLevel(key, chosen));
  return dropdown("Floor", keys.map(levelName), index, (picked) => choose(keys[picked]));
}

/** Top left, top right, bottom right, bottom left, in metres. */
export function planCorners({ width, height, metres_per_pixel, origin: [x, y], rotation }) {
  const cos = metres_per_pixel * Math.cos((rotation * Math.PI) / 180);
  const sin = metres_per_pixel * Math.sin((rotation * Math.PI) / 180);
  const corner = (across, up) => [x + cos * across - sin * up, y + sin * across + cos * up];
  return [corner(0, height), corner(width, height), corner(width, 0), corner(0, 0)];
}

/** Left, bottom, right, top. */
export function boundsOf(points) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points) {
    bounds[0] = Math.min(bounds[0], x);
    bounds[1] = Math.min(bounds[1], y);
    bounds[2] = Math.max(bounds[2], x);
    bounds[3] = Math.max(bounds[3], y);
  }
  return bounds;
}
