// Thread time as a tree, as in analysis/ledger/groups.c. A level is summed when it is opened.
import { bucketOf, CLASSES, classOf, limitsOf } from "page/model/durations.js";
import { groupBy, timeOf, valuesOf } from "page/model/facts.js";
import { whereIs } from "page/model/shares.js";
import { sum } from "page/numbers.js";
import { index, WORK } from "page/report.js";

/** @typedef {{grouping: string, key: number, label: string, facts: Facts, rows: number[],
 *   time: number[], values: Values, children: (() => Group[]) | undefined}} Group */

// The keys of the duration level after the classes.
const [SERIAL, UNKNOWN, OTHER_THREADS] = [0, 1, 2].map((at) => CLASSES.length + at);

/** Only samples know functions and durations. @param {string[]} order */
export const needsSamples = (order) => order.includes("function") || order.includes("duration");

/** The region that a site is in; negative in serial code. @param {Run} run @param {number} site */
export const regionOf = (run, site) => run.facts.by.region.map?.[site] ?? -1;

/** Threads that join no team have a site of their own, one past the run's.
 * @param {Run} run @param {number} thread @param {number} site */
const siteFor = (run, thread, site) =>
  (site < 0 || (regionOf(run, site) < 0 && !run.timeline.threads[thread].counted)
    ? run.timeline.sites.region.length
    : site);

/** @param {Slice} slice @returns {Facts} */
function ledgerFacts({ run, facts }) {
  const { thread, site, slot } = facts;
  return { ...facts,
    site: site.map((own, i) => (thread[i] < 0 ? -1 : siteFor(run, thread[i], own))),
    value: facts.value.map((value, i) =>
      (thread[i] >= 0 && slot[i] < index.vocabulary.stateSlotCount ? value : 0)) };
}

/** A row's class by its sample, or the number of classes if that is not known.
 * @param {Run} run @param {number} row @param {number} region @param {number[]} limits */
function sampledClass({ code, regions }, row, region, limits) {
  const duration = code.samples.instance_s[code.time.sample[row]];
  const bucket = bucketOf(regions.details[region].durations, duration);
  return bucket && duration >= 0 ? classOf(limits, bucket) : CLASSES.length;
}

/** For each region and for the time that samples put into one class, or into none: the share that
 * each class gets. @param {Run} run @param {number[][]} limits */
function splitClasses(run, limits) {
  const sampled = limits.map(() => [...CLASSES, "unknown"].map(() => 0));
  run.code.time.value.forEach((value, row) => {
    const region = regionOf(run, whereIs(run, row).site);
    if (region >= 0) sampled[region][sampledClass(run, row, region, limits[region])] += value;
  });
  return run.regions.details.map(({ durations }, region) => {
    const totals = CLASSES.map((_, kind) => sum(durations
      .filter((bucket) => classOf(limits[region], bucket) === kind).map(({ total_s }) => total_s)));
    const own = sampled[region].slice(0, CLASSES.length);
    const exact = totals.map((total) => total / sum(totals));
    const missing = exact.map((share, kind) => Math.max(sum(own) * share - own[kind], 0));
    return sum(totals) > 0 && [...own.map((time, from) => {
      const kept = time > 0 ? Math.min((sum(own) * exact[from]) / time, 1) : 1;
      return missing.map((part, to) => (((1 - kept) * part) / sum(missing) || 0) + (to === from ? kept : 0));
    }), exact];
  });
}

/** @param {Slice} slice @param {boolean} byDuration @returns {Facts} */
function sampledFacts({ run, time: values }, byDuration) {
  const limits = run.regions.details.map((_, region) => limitsOf(run, region));
  const splits = byDuration ? splitClasses(run, limits) : [];
  const { time, nodes } = run.code;
  /** @type {Record<"thread" | "site" | "function" | "duration" | "slot" | "value", number[]>} */
  const facts = { thread: [], site: [], function: [], duration: [], slot: [], value: [] };
  values.forEach((value, row) => {
    if (!(value > 0)) return;
    const { site, state } = whereIs(run, row);
    const [region, shown] = [regionOf(run, site), siteFor(run, time.thread[row], site)];
    const add = (/** @type {number} */ duration, share = 1) => {
      facts.thread.push(time.thread[row]);
      facts.site.push(shown);
      facts.function.push(nodes.function[time.code_node[row]]);
      facts.duration.push(duration);
      facts.slot.push(index.vocabulary.timeSlots[state < 0 ? WORK : state]);
      facts.value.push(value * share);
    };
    const shares = splits[region];
    if (!shares) return add(shown !== site ? OTHER_THREADS : region < 0 ? SERIAL : UNKNOWN);
    shares[sampledClass(run, row, region, limits[region])].forEach((share, kind) => add(kind, share));
  });
  return facts;
}

/** @param {Run} run @param {Facts} facts @param {Iterable<number> | undefined} rows
 * @param {string[]} order @returns {Group[]} */
function split(run, facts, rows, [grouping, ...deeper]) {
  const level = run.facts.levels[grouping];
  const groups = [...groupBy(facts, level, rows)].map(([key, own]) =>
    ({ grouping, key, label: level.labels[key], facts, rows: own.rows, time: timeOf(own.account),
      values: valuesOf(index.vocabulary.grid.columns, own.account),
      children: deeper.length ? () => split(run, facts, own.rows, deeper) : undefined }));
  return groups.sort((a, b) => Number(a.key === level.lastKey) - Number(b.key === level.lastKey) ||
    (level.inKeyOrder ? 0 : b.values.time_s - a.values.time_s) || a.key - b.key);
}

/** @param {Slice} slice @param {string[]} order @param {number} [region] Leaves the others out. */
export function groupsOf(slice, order, region) {
  const facts = needsSamples(order)
    ? sampledFacts(slice, order.includes("duration"))
    : ledgerFacts(slice);
  const rows = region === undefined
    ? undefined
    : groupBy(facts, slice.run.facts.levels.region).get(region)?.rows ?? [];
  return split(slice.run, facts, rows, order);
}
