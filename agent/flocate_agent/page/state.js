// What the page knows: the agent's answers, fetched only when they change, and the user's choices.

import { get, poll } from "./shared/api.js";
import { findLevel, keyOf, mergeLevels, sameLevel } from "./shared/levels.js";
import { fixColour } from "./shared/words.js";

const POLL_MS = 500;
const REST_FACTOR = 4; // working out coverage takes at most a quarter of a slow device's time
const NO_COVERAGE = { pitch: 2, squares: [], next: null };

export const known = {
  agent: null,
  survey: null,
  levels: [],
  coverage: NO_COVERAGE,
  coverageOf: null,
  unreachable: null, // why the agent's state could not be fetched
  unread: null, // why its survey could not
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

// Two loops, so that a large survey's coverage never holds up a tap or a fix.

async function fetchState() {
  const before = known.agent;
  known.agent = await get("state");
  const { fix } = source();
  const placed = fix && fix.status !== "unknown" && known.levels.some((one) => sameLevel(one, fix));
  if (chosen.tab === "locate" && chosen.following !== false && placed) chosen.level = keyOf(fix);
  if (!before) fetchSurveyNow();
}

const fetched = { restUntil: 0 };

async function fetchSurvey() {
  if (!known.agent) return;
  const { revision, site_revision } = known.agent;
  const began = performance.now();
  const newSite = site_revision !== fetched.site_revision;
  const newSurvey = newSite || (revision !== fetched.revision && began >= fetched.restUntil);
  if (newSite) fetched.site = await get("site");
  if (newSurvey) {
    known.survey = await get("survey");
    known.levels = mergeLevels(fetched.site, known.survey.levels);
    // Settled now, or a floor added later could take this one's place under the surveyor's thumb.
    chosen.level ??= known.levels[0] && keyOf(known.levels[0]);
  }
  const key = keyOf(level());
  if (newSurvey || !sameLevel(known.coverageOf, key)) {
    Object.assign(known, { coverage: await get("coverage", key), coverageOf: key });
  }
  if (newSurvey) {
    const restUntil = began + REST_FACTOR * (performance.now() - began);
    Object.assign(fetched, { revision, site_revision, restUntil });
  }
}

let show, fetchStateNow, fetchSurveyNow;

export function start(onChange) {
  show = onChange;
  const reporter = (name) => (problem) => {
    known[name] = problem;
    show();
  };
  fetchStateNow = poll(fetchState, reporter("unreachable"), POLL_MS);
  fetchSurveyNow = poll(fetchSurvey, reporter("unread"), POLL_MS);
}

/** After a change to the recording. */
export const refreshState = () => fetchStateNow();

/** After a change to the survey or the plans. */
export async function refresh() {
  await fetchStateNow();
  fetched.restUntil = 0;
  await fetchSurveyNow();
}

export function choose(choices) {
  sessionStorage.setItem("chosen", JSON.stringify(Object.assign(chosen, choices)));
  show();
  return refresh();
}
