// The snapshots as columns of pixels: what share of each column a thread spent in each shade.
import { entry } from "page/numbers.js";
import { snapshotWhole, states, WORK } from "page/report.js";

// The states, then two conditions that the kernel adds.
export const ASLEEP = states.length;
export const PREEMPTED = states.length + 1;
export const SHADES = states.length + 2;

/** The intervals of each thread that has any, those of teams first. @param {Timeline} timeline */
export function intervalsByThread({ intervals, facets, threads }) {
  /** @type {Map<number, number[]>} */
  const rows = new Map();
  intervals.facet.forEach((facet, i) => entry(rows, facets.thread[facet], () => []).push(i));
  return [...rows].sort(([a], [b]) => Number(threads[b].counted) - Number(threads[a].counted) || a - b)
    .map(([thread, own]) => ({ thread, own }));
}

/**
 * Calls `add` with each column that an interval touches, and how much of the column it covers.
 * @param {Timeline} timeline @param {number[]} own @param {Span} span @param {number} width
 * @param {(column: number, cover: number, interval: number) => void} add
 */
export function eachColumn({ intervals, facets, threads }, own, span, width, add) {
  const scale = width / (span.to - span.from);
  const step = threads[facets.thread[intervals.facet[own[0]]]].snapshot_s;
  for (const i of own) {
    const start = (intervals.first[i] * step - span.from) * scale;
    const end = Math.min(start + intervals.count[i] * step * scale, width);
    for (let column = Math.max(Math.floor(start), 0); column < end; column++)
      add(column, Math.min(column + 1, end) - Math.max(column, start), i);
  }
}

/** SHADES shares for each column.
 * @param {Timeline} timeline @param {number[]} own @param {Span} span @param {number} width */
export function shadesOf(timeline, own, span, width) {
  const { intervals, facets } = timeline;
  const shares = new Float32Array(width * SHADES);
  eachColumn(timeline, own, span, width, (column, cover, i) => {
    const state = facets.state[intervals.facet[i]];
    const preempted = intervals.preempted[i] / snapshotWhole;
    const asleep = state === WORK ? Math.max(1 - preempted - intervals.on_cpu[i] / snapshotWhole, 0) : 0;
    shares[column * SHADES + state] += cover * (1 - preempted - asleep);
    shares[column * SHADES + ASLEEP] += cover * asleep;
    shares[column * SHADES + PREEMPTED] += cover * preempted;
  });
  return shares;
}

/** The outermost region that an interval is in; negative in serial code.
 * @param {Timeline} timeline @param {number} interval */
export function outermostRegion({ intervals, facets, sites }, interval) {
  const site = facets.site[intervals.facet[interval]];
  if (site < 0) return -1;
  let scope = sites.scope[site];
  while (sites.outer[scope] >= 0) scope = sites.outer[scope];
  return sites.region[scope];
}
