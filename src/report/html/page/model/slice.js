// A run as the views draw it: its facts and weights, narrowed to the range that the reader chose.
import { partFactors, sharesByStacks, sharesInRange, timeInRange, weightsInRange } from "page/model/shares.js";

/** All the time that the file covers. @param {Timeline} timeline @returns {Span} */
export const extentOf = (timeline) => ({ from: timeline.from_s, to: timeline.to_s });

/** @param {Run} run @param {number} [from] @param {number} [to] @returns {Slice} */
export function sliceOf(run, from, to) {
  const { timeline, facts: { rows, focused } } = run;
  const chosen = {
    from: Math.max(from ?? 0, timeline.from_s),
    to: Math.min(to ?? Infinity, timeline.clipped ? timeline.to_s : Infinity),
  };
  const valid = to !== undefined && chosen.from < Math.min(chosen.to, timeline.to_s);
  const range = valid ? chosen : null;
  const covered = range ?? (timeline.clipped ? extentOf(timeline) : null);

  const timeShares = covered && sharesInRange(timeline, covered);
  const time = timeInRange(run, covered, timeShares);
  const stackShares = focused ? sharesByStacks(run, time) : null;
  const factors = covered || focused ? partFactors(run, covered) : null;
  const value = Float64Array.from(rows.value, (whole, i) => {
    const share = (timeShares?.[rows.time_basis[i]] ?? 1) * (stackShares?.[rows.stack_basis[i]] ?? 1) *
      (factors?.[rows.part_basis[i]] ?? 1);
    return share > 0 ? whole * share : 0;
  });
  return { run, range, covered, time, facts: { ...rows, value } };
}

/** The values of a measure's rows. @param {Slice} slice @param {Measure} measure */
export const weightsIn = ({ run, covered, time }, measure) =>
  (measure.name === run.code.time.name ? time : weightsInRange(run, measure, covered));
