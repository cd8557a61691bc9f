// Thread time in groups of the reader's choice.
import { card, empty, h, note } from "page/dom.js";
import { sentence, share } from "page/format.js";
import { CLASSES } from "page/model/durations.js";
import { regionsTable, teamTime, timingOf } from "page/model/figures.js";
import { groupsOf, needsSamples } from "page/model/groups.js";
import { whyEmpty } from "page/model/slice.js";
import { largest, sum } from "page/numbers.js";
import { index, states } from "page/report.js";
import { go, linkHere, linkTo, numbersIn, parameter, remember } from "page/route.js";
import { legend, stackedBar, statePieces, swatch } from "page/widgets/bars.js";
import { menu, toolbar } from "page/widgets/controls.js";
import { functionLink, placeName, sourceLink } from "page/widgets/links.js";
import { BAR, columnOf } from "page/widgets/table.js";
import { treeTable } from "page/widgets/tree_table.js";

/** @typedef {import("page/model/groups.js").Group} Group */
/** @typedef {import("page/widgets/tree_table.js").TreeColumn} TreeColumn */
/** @typedef {import("page/widgets/tree_table.js").TreeRow} TreeRow */

const { grid, signals, leastSignal } = index.vocabulary;
const REGION_KEYS = ["elapsed_s", "potential_gain_s", "instances"];
// The rows of a larger team would push all but the first group out of sight.
const OPEN_THREADS_MOST = 8;
// From this many pixels there is room for the reasons of waits and overhead.
const WIDE_WINDOW = 1800;

// The columns that open into their reasons.
/** @type {Record<string, string[]>} */
const REASONS = {
  ...Object.fromEntries(["wait", "overhead"].map((kind) => [`${kind}_s`,
    states.filter(({ group }) => group === kind).map(({ name }) => `time.${name}`)])),
  preempted_s: ["cpu_s", "spin_s", "blocked_s", "sleep_s", "machine_wait_s"],
};

/** @param {Values} values @param {number} whole The run's thread time. */
function marksOf(values, whole) {
  /** @type {Record<string, Mark>} */
  const marks = {};
  for (const [key, signal] of Object.entries(signals))
    if (values[key] >= Math.max(signal.share * values.time_s, leastSignal * whole))
      marks[key] = { flag: `${sentence(columnOf(grid, key).title ?? "")} is ` +
        `${share(values[key] / values.time_s)} of this row. ${signal.reason}` };
  for (const key of ["wait_s", "overhead_s"])
    marks[key] = { flag: REASONS[key].flatMap((part) => marks[part]?.flag ?? []).join("\n") };
  return marks;
}

/** The function that a group of the function level is named after. @param {Run} run @param {Group} group */
const functionOf = ({ code }, { facts, rows }) => code.functions[facts.function?.[rows[0]] ?? 0].owner;

/** @param {Run} run @param {Group} group */
function nameOf(run, group) {
  const { grouping, key, label } = group;
  if (grouping === "region" && key < run.regions.details.length)
    return h("a", linkTo("region", { region: key }), placeName(label));
  if (grouping === "caller") {
    const { file, line } = run.regions.details.flatMap(({ callers }) => callers.rows)
      .find(({ values }) => values.name === label)?.values ?? {};
    return sourceLink(run.code, file, line, placeName(label));
  }
  if (grouping === "rank" && run.timeline.ranks.length > 1) {
    const { rank } = run.timeline.threads[group.facts.thread?.[group.rows[0]] ?? 0];
    return h("a", { ...linkHere({ rank, group: null }), tip: "Narrow the page to this rank" }, label);
  }
  if (grouping === "duration" && key < CLASSES.length) return [swatch(`class-${label}`), label];
  return grouping === "function" ? functionLink(run.code, functionOf(run, group)) : label;
}

/** @param {Run} run @param {Group[]} groups @param {number} whole @returns {TreeRow[]} */
function rowsOf(run, groups, whole) {
  const scale = largest(groups.map(({ values }) => values.time_s));
  return groups.map((group) => {
    const { children } = group;
    // A wait's own frame is all wait, which says nothing.
    const telling = group.grouping !== "function" || !run.code.functions[functionOf(run, group)].label;
    return { id: `${group.grouping}${group.key}`, values: { ...group.values, name: group.label },
      marks: telling ? marksOf(group.values, whole) : {},
      cells: () => ({ name: nameOf(run, group), bar: stackedBar(statePieces(group.time), { scale }) }),
      children: children && (() => rowsOf(run, children(), whole)) };
  });
}

/** @param {string} key @param {Group[]} groups @returns {TreeColumn[]} */
function withReasons(key, groups) {
  const expanded = parameter("expand")?.split(",") ??
    (innerWidth >= WIDE_WINDOW ? ["wait_s", "overhead_s"] : []);
  const open = expanded.includes(key);
  const column = columnOf(grid, key);
  const others = expanded.filter((other) => other !== key);
  const extra = h("a", { class: "expander", "data-focus": `expand ${key}`,
    ...linkHere({ expand: (open ? others : [...others, key]).join(",") }),
    "aria-label": `${open ? "Hide" : "Show"} the details of ${column.title}` }, open ? "−" : "+");
  const reasons = REASONS[key].filter((part) => open && groups.some(({ values }) => values[part] > 0));
  return [{ ...column, extra }, ...reasons.map((part) => ({ ...columnOf(grid, part),
    class: "number reason", extra: part.startsWith("time.") && swatch(part.replace("time.", "")) }))];
}

/**
 * @param {Slice} slice @param {string[]} order
 * @param {number} [region] Leaves out the rest.
 */
export function gridTable(slice, order, region) {
  const groups = groupsOf(slice, order, region);
  if (!groups.length) return empty("No thread time to group",
    whyEmpty(slice, "No thread’s states could be followed; the audit says why."));
  const rows = rowsOf(slice.run, groups, sum(teamTime(slice)));
  const regions = regionsTable(slice);
  const byRegion = order[0] === "region" && regions.rows.length > 0;
  const [target] = numbersIn("region", 1) ?? [];
  const isCrowded = order[1] === "thread" && (slice.run.overview.lead?.threads ?? 0) > OPEN_THREADS_MOST;
  rows.forEach((row, at) => {
    const own = byRegion && regions.rows[groups[at].key];
    if (own) for (const key of REGION_KEYS) row.values[key] = own.values[key];
    if (byRegion && groups[at].key === regions.rows.length) row.values.elapsed_s = timingOf(slice).serial_s;
    if (own && groups[at].key === target) row.class = "target";
    row.open = row.class === "target" || (at === 0 && (target === undefined || !byRegion) && !isCrowded);
  });
  const columns = [
    { key: "name", title: sentence(order.join(" / ")), unit: "TEXT" },
    ...(byRegion ? REGION_KEYS.map((key) => ({ ...columnOf(regions, key), roomy: true })) : []),
    columnOf(grid, "time_s"), BAR, { ...columnOf(grid, "time.work"), roomy: true },
    ...withReasons("wait_s", groups), ...withReasons("overhead_s", groups),
    ...(needsSamples(order) ? [] : withReasons("preempted_s", groups)),
  ];
  return treeTable({ name: "grid", columns, rows, about: `${region}`, sort: parameter("sort"),
    onSort: (sort) => remember({ sort }) });
}

/** @param {string[]} order @param {string[]} known */
function groupingMenus(order, known) {
  return [...order, "nothing"].slice(0, known.length).map((chosen, level) => {
    const choices = known.filter((grouping) => !order.slice(0, level).includes(grouping));
    if (level) choices.unshift("nothing");
    return menu(level ? "then" : "Group by", choices, choices.indexOf(chosen), (at) => {
      const deeper = order.slice(level + 1).filter((grouping) => grouping !== choices[at]);
      const rest = choices[at] === "nothing" ? [] : [choices[at], ...deeper];
      go({ group: [...order.slice(0, level), ...rest].join(",") });
    }, `grouping ${level + 1}`);
  });
}

/** @param {Slice} slice */
export function gridView(slice) {
  const { run } = slice;
  const hasRanks = run.timeline.threads.some(({ rank }) => rank >= 0);
  const known = Object.keys(run.facts.levels).filter((grouping) => grouping !== "rank" || hasRanks);
  const asked = [...new Set(parameter("group")?.split(","))].filter((name) => known.includes(name));
  const order = asked.length ? asked : ["region", slice.ranks.length > 1 ? "rank" : "thread"];
  return card(null, null,
    toolbar(groupingMenus(order, known),
      h("div", { class: "key-of-bars" }, legend(statePieces(teamTime(slice))))),
    gridTable(slice, order),
    note("Tinted cells signal a problem; point at one for the reason. ",
      run.timeline.threads.some(({ counted }) => !counted) &&
        "Other threads join no OpenMP team, and their work includes sleep. ",
      needsSamples(order) && "Functions and duration classes come from samples, so these are estimates. ",
      slice.ranks.length > 1 && "Thread time is the sum over ranks, elapsed time their mean."));
}
