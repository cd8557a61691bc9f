// The one group-by, as in query/group.h, and the evaluation of the metrics that query/account.h
// defines. The page has no formula of its own.
import { entry, sum } from "page/numbers.js";
import { index } from "page/report.js";

/** @typedef {{rows: number[], account: Float64Array}} FactGroup */

/** @returns {FactGroup} */
export const noGroup = () => ({ rows: [], account: new Float64Array(index.vocabulary.slotCount) });

/**
 * Sums facts by the key that a grouping gives them. A fact without a key is left out.
 * @param {Facts} facts @param {Grouping | null} grouping Null puts all facts under the key 0.
 * @param {Iterable<number>} rows The facts to consider.
 */
export function groupBy(facts, grouping, rows = facts.value.keys()) {
  const [column, map] = [grouping && facts[grouping.dimension], grouping?.map];
  /** @type {Map<number, FactGroup>} */
  const groups = new Map();
  for (const row of rows) {
    const at = column ? column[row] : 0;
    const key = at >= 0 && map ? map[at] : at;
    if (key < 0 || facts.value[row] === 0) continue;
    const group = entry(groups, key, noGroup);
    group.rows.push(row);
    group.account[facts.slot[row]] += facts.value[row];
  }
  return groups;
}

/** @param {Metric} metric @param {Float64Array} account @param {Float64Array} whole Of all groups. */
export function valueOf({ plus, minus, per, perWhole }, account, whole = account) {
  const total = (/** @type {number[]} */ slots, of = account) => sum(slots.map((slot) => of[slot]));
  const value = Math.max(total(plus) - total(minus), 0) /
    (per.length ? total(per, perWhole ? whole : account) : 1);
  return Number.isFinite(value) ? value : null;
}

/** The values of those columns that have a metric.
 * @param {Column[]} columns @param {Float64Array} account @param {Float64Array} [whole]
 * @returns {Values} */
export const valuesOf = (columns, account, whole) => Object.fromEntries(
  columns.flatMap(({ key, metric }) => (metric ? [[key, valueOf(metric, account, whole)]] : [])));

/** Thread time by state. @param {Float64Array} account */
export const timeOf = (account) => index.vocabulary.timeSlots.map((slot) => account[slot]);
