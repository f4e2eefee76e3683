// What the page knows: the agent's answers, fetched only when they change, and the user's choices.

import { get, poll } from "./shared/api.js";
import { findLevel, keyOf, mergeLevels, sameLevel } from "./shared/levels.js";
import { fixColour } from "./shared/words.js";

const POLL_MS = 700;
const NO_COVERAGE = { pitch: 2, squares: [], next: null };

export const known = {
  agent: null,
  survey: null,
  levels: [],
  coverage: NO_COVERAGE,
  coverageOf: null,
  unreachable: null,
};

// A phone's browser reloads a page that was out of sight, so choices outlive it.
export const chosen = JSON.parse(sessionStorage.getItem("chosen")) ?? {};

export const level = () => findLevel(known.levels, chosen.level);

/** The source of scans: this device's radio, or a FIND3 phone. */
export function source() {
  const { devices, device, fixes, problems, recordings } = known.agent;
  const name = devices.includes(chosen.device) ? chosen.device : (devices[0] ?? device);
  const own = (byName) => (Object.hasOwn(byName, name) ? byName[name] : null);
  return { name, fix: own(fixes), problem: own(problems), recording: own(recordings) };
}

export const colourOf = (fix) => (known.unreachable ? "muted" : fixColour(fix, fix.age));

export function coverage() {
  return known.coverageOf && sameLevel(known.coverageOf, level()) ? known.coverage : NO_COVERAGE;
}

/** Whether a tap on this level means a position. */
export function hasPositions() {
  const { plan, rooms } = level();
  return plan ? plan.measured : rooms.length > 0 || coverage().squares.length > 0;
}

let site;

async function fetchChanges() {
  const agent = await get("state");
  const newSite = known.unreachable || agent.site_revision !== known.agent?.site_revision;
  const newSurvey = newSite || agent.revision !== known.agent.revision;
  if (newSite) site = await get("site");
  if (newSurvey) {
    known.survey = await get("survey");
    known.levels = mergeLevels(site, known.survey.levels);
    known.coverageOf &&= { ...known.coverageOf, stale: true };
  }
  known.agent = agent;
  chosen.level ??= known.levels[0] && keyOf(known.levels[0]); // a new floor must not take its place
  const { fix } = source();
  const placed = fix && fix.status !== "unknown" && known.levels.some((one) => sameLevel(one, fix));
  if (chosen.tab === "locate" && chosen.following !== false && placed) chosen.level = keyOf(fix);
  const key = keyOf(level());
  if (!known.coverageOf || known.coverageOf.stale || !sameLevel(known.coverageOf, key)) {
    known.coverage = await get("coverage", key);
    known.coverageOf = key;
  }
}

let show;

/** Fetch now, and show. */
export let refresh;

export function start(onChange) {
  show = onChange;
  const report = (problem) => {
    known.unreachable = problem;
    show();
  };
  refresh = poll(fetchChanges, report, POLL_MS);
}

export function choose(choices) {
  sessionStorage.setItem("chosen", JSON.stringify(Object.assign(chosen, choices)));
  show();
  return refresh();
}
