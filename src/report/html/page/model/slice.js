// A run as the views draw it: its facts and weights, narrowed to the range and the rank that the
// reader chose.
import { readChoice } from "page/model/choice.js";
import { partFactors, sharesByStacks, sharesInRange, timeInRange, weightsInRange } from "page/model/shares.js";

/** All the time that the file covers. @param {Timeline} timeline @returns {Span} */
export const extentOf = (timeline) => ({ from: timeline.from_s, to: timeline.to_s });

/** Empties the rows of other ranks.
 * @param {Float64Array} values @param {Run} run @param {Measure} measure @param {Rank | null} rank */
function ofRank(values, { timeline: { threads } }, measure, rank) {
  if (rank) measure.thread.forEach((thread, row) => threads[thread].run !== rank.run && (values[row] = 0));
  return values;
}

/** @param {Run} run @returns {Slice} */
export function sliceOf(run) {
  const { timeline, facts: { rows, focused, by } } = run;
  const { range, rank, problems } = readChoice(timeline);
  const covered = range ?? (timeline.clipped ? extentOf(timeline) : null);

  const timeShares = covered && sharesInRange(timeline, covered);
  const time = timeInRange(run, covered, timeShares);
  const stackShares = focused ? sharesByStacks(run, time) : null;
  const factors = covered || focused ? partFactors(run, covered) : null;
  const value = Float64Array.from(rows.value, (whole, i) => {
    if (rank && by.run.map?.[rows.process[i]] !== rank.run) return 0;
    const share = (timeShares?.[rows.time_basis[i]] ?? 1) * (stackShares?.[rows.stack_basis[i]] ?? 1) *
      (factors?.[rows.part_basis[i]] ?? 1);
    return share > 0 ? whole * share : 0;
  });
  return { run, covered, rank, problems, narrowed: Boolean(range || rank),
    range: range && { from: range.from, to: Number.isFinite(range.to) ? range.to : timeline.to_s },
    ranks: rank ? [rank] : timeline.ranks,
    time: ofRank(time, run, run.code.time, rank), facts: { ...rows, value } };
}

/** The values of a measure's rows. @param {Slice} slice @param {Measure} measure */
export const weightsIn = ({ run, covered, time, rank }, measure) =>
  (measure.name === run.code.time.name
    ? time
    : ofRank(weightsInRange(run, measure, covered), run, measure, rank));

/** The label of figures that the reader's choice does not narrow; false if there is no choice.
 * @param {Slice} slice */
export const unnarrowed = ({ range, rank, narrowed }) =>
  narrowed && `for ${[range && "the whole run", rank && "all ranks"].filter(Boolean).join(" and ")}`;

/** Why a view may have nothing to show, or else `otherwise`.
 * @param {Slice} slice @param {string} otherwise */
export function whyEmpty({ run, range, rank, narrowed }, otherwise) {
  const [filter] = run.overview.document.headlines;
  if (narrowed)
    return `There is none${rank ? ` on rank ${rank.rank}` : ""}${range ? " in the chosen range" : ""}.`;
  return filter ? `None passes the filter: ${filter}.` : otherwise;
}
