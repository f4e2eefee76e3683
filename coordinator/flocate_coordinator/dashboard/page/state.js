// What the dashboard knows: the site's answers, fetched only when they change, and the user's choices.

import { get, poll, post } from "./shared/api.js";
import { findLevel, keyOf, mergeLevels } from "./shared/levels.js";

const POLL_MS = 2000;

export const known = { status: null, levels: [], map: null, unreachable: null };
export const chosen = { level: null, overlay: "coverage", device: null };

export const level = () => findLevel(known.levels, chosen.level);

let site, surveyed;

async function fetchChanges() {
  const status = await get("status");
  const changed = (name) => known.unreachable || status[name] !== known.status?.[name];
  if (changed("site_revision")) site = await get("site");
  if (changed("revision")) surveyed = await get("surveyed");
  known.levels = mergeLevels(site, surveyed);
  const key = keyOf(level());
  const version = JSON.stringify([key, status.revision, status.current]);
  if (version !== known.map?.version) known.map = { ...(await get("map", key)), key, version };
  known.status = status;
}

let refresh;

export function start(show) {
  const report = (problem) => {
    known.unreachable = problem;
    show();
  };
  refresh = poll(fetchChanges, report, POLL_MS);
}

export function choose(choices) {
  Object.assign(chosen, choices);
  return refresh();
}

export async function act(route, body) {
  const answer = await post(route, body);
  await refresh();
  return answer;
}
