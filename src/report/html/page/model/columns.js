// The snapshots as columns of pixels: what share of each column a thread spent in each shade.
import { regionOf } from "page/model/groups.js";
import { entry } from "page/numbers.js";
import { snapshotWhole, states, WORK } from "page/report.js";

// The states, then two conditions that the kernel adds.
export const ASLEEP = states.length;
export const PREEMPTED = states.length + 1;
export const SHADES = states.length + 2;

/** The rows of snapshots that pass the filter, for each thread that has any. Those of teams come
 * first. @param {Timeline} timeline @param {Rank | null} rank Leaves out the others. */
export function snapshotsByThread({ snapshots, entries, threads }, rank) {
  /** @type {Map<number, number[]>} */
  const rows = new Map();
  snapshots.entry.forEach((own, i) =>
    entries.passes[own] && entry(rows, entries.thread[own], () => []).push(i));
  const inOrder = (/** @type {Thread} */ a, /** @type {Thread} */ b) =>
    Number(b.counted) - Number(a.counted) || a.rank - b.rank || a.process - b.process || a.number - b.number;
  return [...rows].filter(([thread]) => !rank || threads[thread].run === rank.run)
    .sort(([a], [b]) => inOrder(threads[a], threads[b]))
    .map(([thread, own]) => ({ thread, own }));
}

/**
 * Calls `add` with each column that a row of snapshots touches, and how much of the column it covers.
 * @param {Timeline} timeline @param {number[]} own @param {Span} span @param {number} width
 * @param {(column: number, cover: number, row: number) => void} add
 */
export function eachColumn({ snapshots, entries, threads }, own, span, width, add) {
  const scale = width / (span.to - span.from);
  const step = threads[entries.thread[snapshots.entry[own[0]]]].snapshot_s;
  for (const i of own) {
    const start = (snapshots.first[i] * step - span.from) * scale;
    const end = Math.min(start + snapshots.count[i] * step * scale, width);
    for (let column = Math.max(Math.floor(start), 0); column < end; column++)
      add(column, Math.min(column + 1, end) - Math.max(column, start), i);
  }
}

/** SHADES shares for each column.
 * @param {Timeline} timeline @param {number[]} own @param {Span} span @param {number} width */
export function shadesOf(timeline, own, span, width) {
  const { snapshots, entries } = timeline;
  const shares = new Float32Array(width * SHADES);
  eachColumn(timeline, own, span, width, (column, cover, i) => {
    const state = entries.state[snapshots.entry[i]];
    const preempted = snapshots.preempted[i] / snapshotWhole;
    const asleep = state === WORK ? Math.max(1 - preempted - snapshots.on_cpu[i] / snapshotWhole, 0) : 0;
    shares[column * SHADES + state] += cover * (1 - preempted - asleep);
    shares[column * SHADES + ASLEEP] += cover * asleep;
    shares[column * SHADES + PREEMPTED] += cover * preempted;
  });
  return shares;
}

/** The outermost region that a row of snapshots is in; negative in serial code.
 * @param {Run} run @param {number} row */
export function outermostRegion(run, row) {
  const { snapshots, entries, sites } = run.timeline;
  let region = sites.region[entries.site[snapshots.entry[row]]];
  while (sites.enclosing[region] >= 0) region = sites.enclosing[region];
  return regionOf(run, region);
}
