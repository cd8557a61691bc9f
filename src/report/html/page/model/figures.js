// The ledger's tables: as the analysis gave them, or for a range or a rank with each metric worked out anew.
import { groupBy, noGroup, timeOf, valueOf, valuesOf } from "page/model/facts.js";
import { entry, sum } from "page/numbers.js";
import { index, states } from "page/report.js";

/** @type {WeakMap<Slice, Map<string, ReturnType<typeof groupBy>>>} */
const grouped = new WeakMap();

/** A slice's facts by one of the run's groupings, or "all".
 * @param {Slice} slice @param {keyof Run["facts"]["by"] | "all"} name */
function groupsBy(slice, name) {
  /** @type {Map<string, ReturnType<typeof groupBy>>} */
  const known = grouped.get(slice) ?? new Map();
  grouped.set(slice, known);
  return entry(known, name, () =>
    groupBy(slice.facts, name === "all" ? null : slice.run.facts.by[name]));
}

/** The facts of one region, by a second grouping.
 * @param {Slice} slice @param {number} region @param {"place" | "position" | "caller"} name */
export const insideRegion = (slice, region, name) =>
  groupBy(slice.facts, slice.run.facts.by[name], groupsBy(slice, "region").get(region)?.rows ?? []);

/** @param {Slice} slice */
export const teamAccount = (slice) => (groupsBy(slice, "team").get(0) ?? noGroup()).account;

/** The team threads' time by state. @param {Slice} slice */
export const teamTime = (slice) => timeOf(teamAccount(slice));

/** Turns a sum over the slice's ranks into their mean. @param {Slice} slice */
export const rankWeight = ({ rank, run }) => (rank ? 1 : run.regions.rankWeight);

/** Of the mean rank. @param {Slice} slice @param {{account: Float64Array} | undefined} group */
export const meanAccount = (slice, group) =>
  (group ?? noGroup()).account.map((value) => value * rankWeight(slice));

/** @param {Slice} slice @param {number} region */
export const regionAccount = (slice, region) => meanAccount(slice, groupsBy(slice, "region").get(region));

/** @param {Values} values A table's row. @returns {number[]} */
export const timeOfRow = (values) => states.map(({ name }) => values[`time.${name}`] ?? 0);

/** A figure that the whole run lacks is missing in a range too.
 * @param {Values} whole @param {Values} inRange @returns {Values} */
const overlaid = (whole, inRange) => Object.fromEntries(Object.entries(whole).map(([key, value]) =>
  [key, value !== null && key in inRange ? inRange[key] : value]));

/** The headline figures, as means over the ranks. @param {Slice} slice @returns {Values} */
export function timingOf(slice) {
  const { columns, rows } = slice.run.overview.document.tables.timing;
  const whole = rows[0]?.values ?? {};
  if (!slice.narrowed) return whole;
  const ranks = slice.ranks.map(({ run }) =>
    valuesOf(columns, (groupsBy(slice, "run").get(run) ?? noGroup()).account));
  return overlaid(whole, Object.fromEntries(Object.keys(ranks[0] ?? {}).map((key) => {
    const known = ranks.flatMap((rank) => rank[key] ?? []);
    return [key, known.length ? sum(known) / known.length : null];
  })));
}

/** @param {Slice} slice */
const wholeAccount = (slice) => (groupsBy(slice, "all").get(0) ?? noGroup()).account;

/** Thread time that efficiency counts as lost because the threads did not exist then.
 * @param {Slice} slice */
export function missingTime(slice) {
  const filtered = slice.run.overview.document.headlines.length > 0;
  if (filtered || !timingOf(slice).parallel_s) return 0;
  return (valueOf(index.vocabulary.capacity, wholeAccount(slice)) ?? 0) - sum(teamTime(slice));
}

/**
 * @param {Slice} slice @param {Table} table Each of its rows has the `key` of its group.
 * @param {() => ReturnType<typeof groupBy>} group @param {number} weight Turns sums into means.
 * @returns {Table}
 */
function narrowed(slice, table, group, weight = 1) {
  if (!slice.narrowed) return table;
  const [groups, whole] = [group(), wholeAccount(slice).map((value) => value * weight)];
  const columns = table.columns.filter(({ wholeRun }) => !wholeRun);
  // A lock that only samples show has no facts, and so no figures in a range.
  const rows = table.rows.filter(({ key }) => key !== undefined).map((row) => {
    const { account } = groups.get(row.key ?? -1) ?? noGroup();
    const values = valuesOf(columns, account.map((value) => value * weight), whole);
    return { ...row, marks: {}, values: overlaid(row.values, values) };
  });
  return { ...table, columns, rows };
}

/** @param {Slice} slice */
export const regionsTable = (slice) =>
  narrowed(slice, slice.run.regions.table, () => groupsBy(slice, "region"), rankWeight(slice));

/** @param {Slice} slice @param {number} region */
export const constructsTable = (slice, region) =>
  narrowed(slice, slice.run.regions.details[region].constructs,
    () => insideRegion(slice, region, "place"), rankWeight(slice));

/** @param {Slice} slice @param {number} region */
export const callersTable = (slice, region) =>
  narrowed(slice, slice.run.regions.details[region].callers,
    () => insideRegion(slice, region, "caller"), rankWeight(slice));

/** A place of which the slice has nothing is left out.
 * @param {Slice} slice @param {"locks" | "tasks" | "mpi"} family */
export function callsTable(slice, family) {
  const table = narrowed(slice, slice.run.calls[family], () => groupsBy(slice, "place"));
  return slice.narrowed
    ? { ...table, rows: table.rows.filter(({ key = -1 }) => groupsBy(slice, "place").has(key)) }
    : table;
}
