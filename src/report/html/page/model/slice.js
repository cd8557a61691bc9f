// How much of each part of the ledger lies in a range of time. analysis/timeline/timeline.h has the
// rule; every figure under a range is a sum of parts, each weighed by its share.
import { overlap } from "page/numbers.js";

/** All the time that the file covers. @param {Timeline} timeline @returns {Span} */
export const extentOf = (timeline) => ({ from: timeline.from_s, to: timeline.to_s });

/** The time to which the figures in the file are already cut. @param {Timeline} timeline */
const windowOf = (timeline) => (timeline.clipped ? extentOf(timeline) : { from: 0, to: Infinity });

/** Snapshots in a span, by facet and by region. @param {Timeline} timeline @param {Span} span */
function snapshotsIn({ facets, intervals, sites, threads }, span) {
  const byFacet = new Float64Array(facets.thread.length);
  const byScope = new Float64Array(sites.scope.length);
  intervals.facet.forEach((facet, i) => {
    const step = threads[facets.thread[facet]].snapshot_s;
    const from = intervals.first[i] * step;
    byFacet[facet] += overlap(span, from, from + intervals.count[i] * step) / step;
  });
  facets.site.forEach((site, facet) => {
    for (let scope = site < 0 ? -1 : sites.scope[site]; scope >= 0; scope = sites.outer[scope])
      byScope[scope] += byFacet[facet];
  });
  return { byFacet, byScope };
}

/** @param {Run} run @param {number} [from] @param {number} [to] @returns {Slice} */
export function sliceOf(run, from, to) {
  const { timeline } = run;
  const { parts, facets, sites } = timeline;
  const partShares = new Float64Array(parts.facet.length).fill(1);
  const siteShares = new Float64Array(sites.scope.length).fill(1);
  const range = {
    from: Math.max(from ?? 0, timeline.from_s),
    to: Math.min(to ?? Infinity, windowOf(timeline).to),
  };
  const valid = range.from < Math.min(range.to, timeline.to_s) && timeline.intervals.facet.length;
  if (to === undefined || !valid) return { run, range: null, partShares, siteShares };

  const seen = snapshotsIn(timeline, windowOf(timeline));
  const kept = snapshotsIn(timeline, range);
  sites.scope.forEach((scope, site) => {
    siteShares[site] = kept.byScope[scope] / seen.byScope[scope] || 0;
  });
  parts.facet.forEach((facet, part) => {
    const in_snapshots = seen.byFacet[facet] > 0 && !parts.borrowed[part];
    partShares[part] = in_snapshots
      ? kept.byFacet[facet] / seen.byFacet[facet]
      : siteShares[facets.site[facet]];
  });
  return { run, range, partShares, siteShares };
}

/**
 * The values of a measure's rows inside the range. What no sample explains has no time, and so is
 * in no range.
 * @param {Slice} slice @param {Measure} measure @returns {Float32Array}
 */
export function weightsIn({ run, range }, measure) {
  if (!range) return measure.value;
  const window = windowOf(run.timeline);
  return measure.value.map((value, row) => {
    const sample = measure.sample[row];
    if (sample < 0) return 0;
    const thread = run.timeline.threads[measure.thread[row]];
    const start = run.code.samples.bucket[sample] * thread.bucket_s;
    const from = Math.max(start, thread.began_s);
    const to = Math.min(start + thread.bucket_s, thread.ended_s);
    if (to > from) return (value * overlap(range, from, to)) / overlap(window, from, to) || 0;
    return from >= range.from && from < range.to ? value : 0;
  });
}
