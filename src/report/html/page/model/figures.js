// The ledger's figures: as the analysis gave them, or under a range as sums of its parts.
import { entry, largest, overlap, sum } from "page/numbers.js";
import { stateNamed, states, WORK } from "page/report.js";

/** @typedef {{thread: Thread, site: number, region: number, place: number, position: number,
 *   borrowed: boolean}} Part */
/** @typedef {{time: number[], gain_s: number, count: number, held_s: number,
 *   spin: number[]}} Sums */

/** @returns {Sums} */
const noSums = () =>
  ({ time: states.map(() => 0), spin: states.map(() => 0), gain_s: 0, count: 0, held_s: 0 });

/**
 * Sums the parts by a key; those without one are left out.
 * @param {Slice} slice @param {(part: Part) => number | null} keyOf
 */
export function sumParts({ run, partShares }, keyOf) {
  const { parts, facets, sites, threads } = run.timeline;
  /** @type {Map<number, Sums>} */
  const groups = new Map();
  parts.facet.forEach((facet, i) => {
    const [site, state, share] = [facets.site[facet], facets.state[facet], partShares[i]];
    const key = keyOf({ thread: threads[facets.thread[facet]], site, region: sites.region[site],
      place: sites.place[site], position: parts.position[i], borrowed: parts.borrowed[i] > 0 });
    if (key === null) return;
    const sums = entry(groups, key, noSums);
    sums.time[state] += share * parts.time_s[i];
    sums.spin[state] += share * (parts.time_s[i] - parts.preempted_s[i] - parts.blocked_s[i]);
    sums.gain_s += share * parts.gain_s[i];
    sums.count += share * parts.count[i];
    sums.held_s += share * parts.held_s[i];
  });
  return groups;
}

/** @param {Slice} slice @param {(part: Part) => boolean} keeps */
const sumOf = (slice, keeps) =>
  sumParts(slice, (part) => (keeps(part) ? 0 : null)).get(0) ?? noSums();

/** The team threads' time by state. @param {Slice} slice */
export const teamTime = (slice) =>
  sumOf(slice, (part) => part.thread.counted && !part.borrowed).time;

/** @param {number[]} time By state. @param {string} group */
const timeInGroup = (time, group) => sum(time.filter((_, state) => states[state].group === group));

/** @param {Values} values A table's row. @returns {number[]} */
export const timeOfRow = (values) => states.map(({ name }) => values[`time.${name}`] ?? 0);

/** @param {number[]} time @param {number} [factor] @returns {Values} */
export const timeColumns = (time, factor = 1) => ({
  ...Object.fromEntries(states.map(({ name }, state) => [`time.${name}`, factor * time[state]])),
  work_s: factor * time[WORK],
  wait_s: factor * timeInGroup(time, "wait"),
  overhead_s: factor * timeInGroup(time, "overhead"),
});

/** @param {Slice} slice @param {Float32Array} column @param {number} region */
function sumSites({ run, siteShares }, column, region) {
  const regions = run.timeline.sites.region;
  return sum(siteShares.map((share, site) => (regions[site] === region ? share * column[site] : 0)));
}

/** @param {Thread[]} threads */
const mostAlive = (threads) => largest(threads.map(({ began_s: at }) =>
  threads.filter(({ began_s, ended_s }) => began_s <= at && at < ended_s).length));

/** Each rank's figures in a range, as in analysis/ledger/timing.h. @param {Slice} slice @param {Span} range
 * @returns {Values[]} */
function ranksIn(slice, range) {
  const { ranks, sites, threads, parts, facets } = slice.run.timeline;
  /** @type {Map<number, {parallel_s: number, work_s: number, teams: Map<number, Thread[]>}>} */
  const runs = new Map();
  const of = (/** @type {number} */ id) =>
    entry(runs, id, () => ({ parallel_s: 0, work_s: 0, teams: new Map() }));
  sites.run.forEach((run, site) => {
    of(run).parallel_s += slice.siteShares[site] * sites.parallel_s[site] * ranks.length;
  });
  for (const thread of threads)
    if (thread.counted && thread.main && overlap(range, thread.began_s, thread.ended_s))
      entry(of(thread.run).teams, thread.process, () => []).push(thread);
  parts.facet.forEach((facet, part) => {
    of(threads[facets.thread[facet]].run).work_s += slice.partShares[part] * parts.useful_s[part];
  });
  return ranks.map(({ run, began_s, ended_s, threads: most, side_by_side }) => {
    const { work_s, teams, parallel_s: regions_s } = of(run);
    const lived_s = overlap(range, began_s, ended_s);
    const parallel_s = side_by_side ? Math.min(regions_s, lived_s) : regions_s;
    // The regions' estimates may overshoot the range a little.
    const elapsed_s = Math.max(lived_s, parallel_s);
    const size = teams.size && !side_by_side ? largest([...teams.values()].map(mostAlive)) : most;
    return { elapsed_s, parallel_s, serial_s: elapsed_s - parallel_s, threads: size,
      efficiency: size * elapsed_s > 0 ? Math.min(work_s / (size * elapsed_s), 1) : null };
  });
}

/** The headline figures. @param {Slice} slice @returns {Values} */
export function timingOf(slice) {
  const { run, range } = slice;
  const whole = run.overview.document.tables.timing.rows[0]?.values ?? {};
  const { sites } = run.timeline;
  if (!range || !run.timeline.ranks.length) return whole;
  const ranks = ranksIn(slice, range);
  const means = Object.fromEntries(Object.keys(ranks[0]).map((key) => {
    const known = ranks.flatMap((rank) => rank[key] ?? []);
    return [key, known.length ? sum(known) / known.length : null];
  }));
  if (whole.parallel_s === null) return { ...whole, elapsed_s: means.elapsed_s };
  // Instances that overlap weigh less in the run than in their region.
  const gains = sumParts(slice, ({ site }) => sites.scope[site]);
  const gain = sum([...gains].map(([scope, { gain_s }]) =>
    (gain_s * sites.parallel_s[scope]) / sites.elapsed_s[scope] || 0));
  return { ...means, potential_gain_s: gain / ranks.length };
}

/** Thread time that efficiency counts as lost because the threads did not exist then.
 * @param {Slice} slice */
export function missingTime(slice) {
  const { threads, elapsed_s, parallel_s } = timingOf(slice);
  const lived = sumOf(slice, ({ thread, borrowed }) => thread.counted && !borrowed);
  const filtered = slice.run.overview.document.headlines.length > 0;
  if (filtered || !parallel_s) return 0;
  return threads * elapsed_s * slice.run.timeline.ranks.length - sum(lived.time);
}

/** @param {Table} table @param {(row: Row, at: number) => Values} valuesOf @returns {Table} */
function withValues(table, valuesOf) {
  const rows = table.rows.map((row, at) =>
    ({ ...row, marks: {}, values: { ...row.values, ...valuesOf(row, at) } }));
  return { ...table, rows };
}

/** @param {Slice} slice */
export function regionsTable(slice) {
  const { table, rankWeight } = slice.run.regions;
  if (!slice.range) return table;
  const { sites } = slice.run.timeline;
  const byRegion = sumParts(slice, (part) => part.region);
  const { elapsed_s: run_s } = timingOf(slice);
  return withValues(table, ({ values }, region) => {
    const sums = byRegion.get(region) ?? noSums();
    const elapsed_s = sumSites(slice, sites.elapsed_s, region);
    return { ...timeColumns(sums.time, rankWeight), elapsed_s,
      run_share: values.run_share === null ? null : elapsed_s / run_s,
      potential_gain_s: sums.gain_s * rankWeight,
      instances: sumSites(slice, sites.instances, region) };
  });
}

/** @param {Slice} slice @param {number} region */
export function constructsTable(slice, region) {
  const { details, rankWeight } = slice.run.regions;
  if (!slice.range) return details[region].constructs;
  const byPlace = sumParts(slice, (part) => (part.region === region ? part.place : null));
  return withValues(details[region].constructs, ({ place = -1 }) => {
    const sums = byPlace.get(place) ?? noSums();
    return { ...timeColumns(sums.time, rankWeight), entries: sums.count * rankWeight,
      potential_gain_s: sums.gain_s * rankWeight, iterations: null, chunks: null };
  });
}

/** @param {Slice} slice @param {Table} table @param {(sums: Sums) => Values} valuesOf */
function callsTable(slice, table, valuesOf) {
  if (!slice.range) return table;
  const byPlace = sumParts(slice, (part) => (part.borrowed ? null : part.place));
  const wholeRunOnly = ["least_s", "mean_s", "most_s", "most_rank", "median_work_s"];
  const columns = table.columns.filter(({ key }) => !wholeRunOnly.includes(key));
  return withValues({ ...table, columns }, ({ place = -1 }) => valuesOf(byPlace.get(place) ?? noSums()));
}

/** @param {Slice} slice */
export const locksTable = (slice) =>
  callsTable(slice, slice.run.calls.locks, ({ time, spin, count, held_s }) =>
    ({ acquisitions: count, wait_s: time[stateNamed("lock")], spin_s: spin[stateNamed("lock")],
      hold_s: held_s, hold_each_s: held_s / count }));

/** @param {Slice} slice */
export const tasksTable = (slice) =>
  callsTable(slice, slice.run.calls.tasks, ({ time, count }) =>
    ({ count, work_s: time[WORK], mean_work_s: time[WORK] / count,
      tasking_s: time[stateNamed("tasking")], cost_each_s: time[stateNamed("tasking")] / count }));
