// Thread time as a tree, as in analysis/ledger/groups.h. A level is summed when it is opened.
import { bucketOf, CLASSES, classOf, limitsOf } from "page/model/durations.js";
import { timeColumns } from "page/model/figures.js";
import { weightsIn } from "page/model/slice.js";
import { entry, sum } from "page/numbers.js";
import { stateNamed, states } from "page/report.js";

export const GROUPINGS = ["region", "duration", "thread", "function", "rank"];
const [SERIAL, UNKNOWN] = [-1, -2];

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

/** @param {Slice} slice @param {number} [region] @returns {Fact[]} */
function sampleFacts(slice, region) {
  const { samples, measures } = slice.run.code;
  const { sites, threads } = slice.run.timeline;
  const wall = measures.filter(({ name }) => name === "wall")[0];
  const other = stateNamed("other");
  /** @type {Fact[]} */
  const facts = [];
  weightsIn(slice, wall).forEach((time, row) => {
    const sample = wall.sample[row];
    const site = sample < 0 ? -1 : samples.site[sample];
    if (region !== undefined && sites.region[site] !== region) return;
    facts.push({ thread: threads[wall.thread[row]], site, time, sample,
      state: sample < 0 ? other : samples.state[sample],
      node: sample < 0 ? wall.node[row] : samples.node[sample],
      preempted: NaN, blocked: NaN, machineWait: NaN });
  });
  return facts;
}

/** @param {Run} run @param {Fact} fact */
const regionOf = (run, { site }) => (site < 0 ? UNKNOWN : run.timeline.sites.region[site]);

/** @param {Run} run @param {string} grouping @returns {(fact: Fact) => number} */
function keyFor(run, grouping) {
  const { functions, nodes, samples } = run.code;
  if (grouping === "region") return (fact) => regionOf(run, fact);
  if (grouping === "function") return ({ node }) => functions[nodes.function[node]].owner;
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
  if (value < 0) return grouping === "rank" ? "[no rank]" : value === SERIAL ? "[serial]" : "[unknown]";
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
  // As unsigned numbers, the serial and the unknown come last.
  return groups.sort((a, b) =>
    byTime ? b.values.time_s - a.values.time_s : (a.value >>> 0) - (b.value >>> 0));
}

/** @param {Slice} slice @param {string[]} order
 * @param {number} [region] With an order that needs samples, leaves the other regions out. */
export function groupsOf(slice, order, region) {
  const facts = needsSamples(order) ? sampleFacts(slice, region) : ledgerFacts(slice);
  return split(slice.run, facts.filter(({ time }) => time > 0), order);
}
