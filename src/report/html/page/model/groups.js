// Thread time as a tree, as in analysis/ledger/groups.h. A level is summed when it is opened.
import { bucketOf, CLASSES, classOf, limitsOf } from "page/model/durations.js";
import { timeColumns } from "page/model/figures.js";
import { weightsIn } from "page/model/slice.js";
import { entry, sum } from "page/numbers.js";
import { states } from "page/report.js";

export const GROUPINGS = ["region", "duration", "thread", "function", "rank"];
export const SERIAL = -1;
const [UNKNOWN, UNSAMPLED, OTHER_THREADS] = [-2, -3, -4];
/** @type {Record<number, string>} */
const NAMELESS = { [SERIAL]: "[serial]", [UNKNOWN]: "[unknown]", [UNSAMPLED]: "[unsampled]",
  [OTHER_THREADS]: "[other threads]" };

/** @typedef {{thread: Thread, site: number, state: number, time: number, sample: number,
 *   node: number, preempted: number, blocked: number, machineWait: number}} Fact */
/** @typedef {{grouping: string, value: number, label: string, time: number[], values: Values,
 *   children: (() => Group[]) | undefined}} Group */

/** Only samples know functions and durations. @param {string[]} order */
export const needsSamples = (order) => order.includes("function") || order.includes("duration");

/** @param {Slice} slice @returns {Fact[]} */
function ledgerFacts({ run, partShares }) {
  const { parts, facets, threads } = run.timeline;
  return Array.from(parts.facet, (facet, i) => {
    const share = parts.borrowed[i] ? 0 : partShares[i];
    return { thread: threads[facets.thread[facet]], site: facets.site[facet],
      state: facets.state[facet], time: share * parts.time_s[i], sample: -1, node: -1,
      preempted: share * parts.preempted_s[i], blocked: share * parts.blocked_s[i],
      machineWait: share * parts.machine_wait_s[i] };
  });
}

/** The ledger's time shared out among its samples, as in analysis/ledger/sampled_times.h.
 * @param {Slice} slice @returns {Fact[]} */
function sampleFacts(slice) {
  const { samples, measures } = slice.run.code;
  const { sites, threads } = slice.run.timeline;
  const wall = measures.filter(({ name }) => name === "wall")[0];
  const unknown = { preempted: NaN, blocked: NaN, machineWait: NaN };
  const positions = new Map(threads.map((thread, position) => [thread, position]));
  /** @type {Map<number, {booked: Fact, facts: Fact[]}>} */
  const entries = new Map();
  const entryOf = (/** @type {Fact} */ fact) => entry(entries,
    ((positions.get(fact.thread) ?? 0) * (sites.scope.length + 1) + fact.site) * states.length + fact.state,
    () => ({ booked: { ...fact, ...unknown, time: 0, sample: -1, node: -1 }, facts: [] }));
  for (const fact of ledgerFacts(slice)) entryOf(fact).booked.time += fact.time;
  weightsIn(slice, wall).forEach((time, row) => {
    const sample = wall.sample[row];
    if (sample < 0 || !(time > 0)) return;
    const fact = { thread: threads[wall.thread[row]], site: samples.site[sample],
      state: samples.state[sample], time, sample, node: samples.node[sample],
      preempted: NaN, blocked: NaN, machineWait: NaN };
    entryOf(fact).facts.push(fact);
  });
  return [...entries.values()].flatMap(({ booked, facts }) => {
    const factor = booked.time / sum(facts.map(({ time }) => time));
    if (booked.site >= 0 || booked.thread.measured) for (const fact of facts) fact.time *= factor;
    return facts.length ? facts : [booked];
  });
}

/** @param {Run} run @param {Fact} fact */
function regionOf(run, { site, thread }) {
  const region = site < 0 ? UNKNOWN : run.timeline.sites.region[site];
  return region === SERIAL && !thread.counted ? OTHER_THREADS : region;
}

/** @param {Run} run @param {string} grouping @returns {(fact: Fact) => number} */
function keyFor(run, grouping) {
  const { functions, nodes, samples } = run.code;
  if (grouping === "region") return (fact) => regionOf(run, fact);
  if (grouping === "function")
    return ({ node }) => (node < 0 ? UNSAMPLED : functions[nodes.function[node]].owner);
  if (grouping === "thread") return ({ thread }) => thread.number;
  if (grouping === "rank") return ({ thread }) => thread.rank;
  const limits = run.regions.details.map((_, region) => limitsOf(run, region));
  return (fact) => {
    const region = regionOf(run, fact);
    if (region < 0) return region;
    const duration = samples.instance_s[fact.sample];
    const bucket = bucketOf(run.regions.details[region].durations, duration);
    return bucket && duration >= 0 ? classOf(limits[region], bucket) : UNKNOWN;
  };
}

/** @param {Run} run @param {string} grouping @param {number} value */
function labelOf(run, grouping, value) {
  if (value < 0) return grouping === "rank" ? "[no rank]" : NAMELESS[value];
  if (grouping === "region") return run.regions.details[value].title;
  if (grouping === "function") return run.code.functions[value].name;
  return grouping === "duration" ? CLASSES[value] : `${grouping} ${value}`;
}

/** @param {Fact[]} facts */
function totalsOf(facts) {
  const time = states.map(() => 0);
  const kernel = { cpu_s: 0, preempted_s: 0, blocked_s: 0, spin_s: 0, sleep_s: 0, machine_wait_s: 0 };
  for (const fact of facts) {
    const onCpu = Math.max(fact.time - fact.preempted - fact.blocked, 0);
    const waits = Number(states[fact.state].group === "wait");
    time[fact.state] += fact.time;
    kernel.cpu_s += onCpu;
    kernel.preempted_s += fact.preempted;
    kernel.blocked_s += fact.blocked;
    kernel.spin_s += waits * onCpu;
    kernel.sleep_s += waits * fact.blocked;
    kernel.machine_wait_s += fact.machineWait;
  }
  return { time, values: { ...timeColumns(time), ...kernel, time_s: sum(time) } };
}

/** @param {Run} run @param {Fact[]} facts @param {string[]} order @returns {Group[]} */
function split(run, facts, [grouping, ...deeper]) {
  const keyOf = keyFor(run, grouping);
  /** @type {Map<number, Fact[]>} */
  const members = new Map();
  for (const fact of facts) entry(members, keyOf(fact), () => []).push(fact);
  const groups = [...members].map(([value, own]) =>
    ({ grouping, value, label: labelOf(run, grouping, value), ...totalsOf(own),
      children: deeper.length ? () => split(run, own, deeper) : undefined }));
  const byTime = grouping === "region" || grouping === "function";
  const lateness = (/** @type {Group} */ { value }) => Number(value === OTHER_THREADS);
  // As unsigned numbers, the serial and the unknown come after the others.
  return groups.sort((a, b) => lateness(a) - lateness(b) ||
    (byTime ? b.values.time_s - a.values.time_s : (a.value >>> 0) - (b.value >>> 0)));
}

/** @type {WeakMap<Slice, Fact[]>} */
const sampled = new WeakMap();

/** @param {Slice} slice @param {string[]} order @param {number} [region] Leaves the others out. */
export function groupsOf(slice, order, region) {
  // A slider regroups the same samples many times a second.
  if (needsSamples(order) && !sampled.has(slice)) sampled.set(slice, sampleFacts(slice));
  const facts = (needsSamples(order) && sampled.get(slice)) || ledgerFacts(slice);
  return split(slice.run, facts.filter((fact) =>
    fact.time > 0 && (region === undefined || regionOf(slice.run, fact) === region)), order);
}
