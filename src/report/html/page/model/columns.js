// The probes as columns of pixels: what share of each column a thread spent in each shade.
import { entry } from "page/numbers.js";
import { probeWhole, states, WORK } from "page/report.js";

// The states, then two conditions that the kernel adds.
export const ASLEEP = states.length;
export const PREEMPTED = states.length + 1;
export const SHADES = states.length + 2;

/** The stretches of each thread that has any, those of teams first. @param {Timeline} timeline */
export function stretchesByThread({ stretches, facets, threads }) {
  /** @type {Map<number, number[]>} */
  const rows = new Map();
  stretches.facet.forEach((facet, i) => entry(rows, facets.thread[facet], () => []).push(i));
  return [...rows].sort(([a], [b]) => Number(threads[b].counted) - Number(threads[a].counted) || a - b)
    .map(([thread, own]) => ({ thread, own }));
}

/**
 * Calls `add` with each column that a stretch touches, and how much of the column it covers.
 * @param {Timeline} timeline @param {number[]} own @param {Span} span @param {number} width
 * @param {(column: number, cover: number, stretch: number) => void} add
 */
export function eachColumn({ stretches, facets, threads }, own, span, width, add) {
  const scale = width / (span.to - span.from);
  const step = threads[facets.thread[stretches.facet[own[0]]]].probe_s;
  for (const i of own) {
    const start = (stretches.first[i] * step - span.from) * scale;
    const end = Math.min(start + stretches.count[i] * step * scale, width);
    for (let column = Math.max(Math.floor(start), 0); column < end; column++)
      add(column, Math.min(column + 1, end) - Math.max(column, start), i);
  }
}

/** SHADES shares for each column.
 * @param {Timeline} timeline @param {number[]} own @param {Span} span @param {number} width */
export function shadesOf(timeline, own, span, width) {
  const { stretches, facets } = timeline;
  const shares = new Float32Array(width * SHADES);
  eachColumn(timeline, own, span, width, (column, cover, i) => {
    const state = facets.state[stretches.facet[i]];
    const preempted = stretches.preempted[i] / probeWhole;
    const asleep = state === WORK ? Math.max(1 - preempted - stretches.on_cpu[i] / probeWhole, 0) : 0;
    shares[column * SHADES + state] += cover * (1 - preempted - asleep);
    shares[column * SHADES + ASLEEP] += cover * asleep;
    shares[column * SHADES + PREEMPTED] += cover * preempted;
  });
  return shares;
}

/** The outermost region that a stretch is in; negative in serial code.
 * @param {Timeline} timeline @param {number} stretch */
export function outermostRegion({ stretches, facets, sites }, stretch) {
  const site = facets.site[stretches.facet[stretch]];
  if (site < 0) return -1;
  let scope = sites.scope[site];
  while (sites.outer[scope] >= 0) scope = sites.outer[scope];
  return sites.region[scope];
}
