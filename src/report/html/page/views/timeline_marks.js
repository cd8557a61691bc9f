// What stands on the timeline besides its colours: phases, slow instances, and the tips of its rows.
import { h, percent } from "page/dom.js";
import { precisely, seconds, share } from "page/format.js";
import { eachColumn, outermostRegion, shadesOf } from "page/model/columns.js";
import { regionOf } from "page/model/groups.js";
import { clamp, overlap, sum } from "page/numbers.js";
import { states } from "page/report.js";
import { go, linkHere, numbersIn } from "page/route.js";
import { SHADE_NAMES } from "page/views/timeline_paint.js";
import { swatch } from "page/widgets/bars.js";
import { tipText } from "page/widgets/tip.js";

/** @typedef {import("page/views/timeline_paint.js").ThreadRow} ThreadRow */

const PHASE_DEPTH_MOST = 4;
const SNAPSHOTS_AROUND_INSTANCE = 20;

export const CONDITIONS = [
  { name: "work, blocked", colour: "asleep", meaning: "in the program’s code, asleep in the kernel" },
  { name: "preempted", colour: "preempted", meaning: "able to run, but waiting for a CPU" },
];

/** @param {Span} span @param {number} from @param {number} to */
export function extent(span, from, to) {
  const [left, right] = [from, to].map((at) => clamp((at - span.from) / (span.to - span.from), 0, 1));
  return `left: ${percent(left)}; width: ${percent(right - left)}`;
}

/** Phases in rows, so that none covers another. @param {Timeline} timeline */
export function phaseRows({ phases }) {
  /** @type {Timeline["phases"][]} */
  const rows = [];
  for (const phase of phases.toSorted((a, b) => a.from_s - b.from_s || b.to_s - a.to_s)) {
    const free = rows.find((row) => row[row.length - 1].to_s <= phase.from_s);
    if (free) free.push(phase);
    else rows.push([phase]);
  }
  return rows.slice(0, PHASE_DEPTH_MOST).map((own) => ({ own, element: h("div") }));
}

/** @param {Timeline["phases"]} phases @param {Span} span @param {number} width */
export const phaseBoxes = (phases, span, width) =>
  phases.filter(({ from_s, to_s }) => overlap(span, from_s, to_s) * width > (span.to - span.from) / 2)
    .map(({ name, paused, from_s, to_s }) =>
      h("button", { class: paused ? "phase paused" : "phase", style: extent(span, from_s, to_s),
        onclick: () => go({ from: from_s, to: to_s }),
        tip: tipText(name || "paused", `${seconds(to_s - from_s)}; click to choose this range`) },
      h("span", {}, name || "paused")));

/** The parameters that zoom in on one of a region's slowest instances, and mark it.
 * @param {Run} run @param {number} region @param {number} instance */
export function instanceAddress({ regions, timeline }, region, instance) {
  const { began_s, elapsed_s, rank } = regions.details[region].slowest.rows[instance].values;
  const room = Math.max(elapsed_s, SNAPSHOTS_AROUND_INSTANCE * timeline.threads[0].snapshot_s);
  return { instance: `${region},${instance}`, rank: timeline.ranks.length > 1 ? rank : null,
    zoom: [Math.max(began_s - room, 0), began_s + elapsed_s + room].map((at) => at.toFixed(6)).join(",") };
}

/** The instance that the address names. @param {Slice} slice */
export function chosenInstance({ run, rank }) {
  const [region, instance] = numbersIn("instance", 2) ?? [-1, -1];
  const values = run.regions.details[region]?.slowest.rows[instance]?.values;
  return values && (!rank || values.rank === rank.rank) ? { region, instance, values } : null;
}

/** @param {Slice} slice @param {Span} span */
export function instanceBox(slice, span) {
  const chosen = chosenInstance(slice);
  if (!chosen) return null;
  const { began_s, elapsed_s } = chosen.values;
  return overlap(span, began_s, began_s + elapsed_s) > 0 &&
    h("div", { class: "instance", style: extent(span, began_s, began_s + elapsed_s) },
      h("span", {}, `${chosen.instance ? "a slow" : "the slowest"} instance, ${seconds(elapsed_s)}`));
}

/** A pin on a region's lane, if its slowest instance is in view.
 * @param {Slice} slice @param {number} region @param {Span} span */
export function slowestPin({ run, rank }, region, span) {
  const { title, slowest: { rows } } = run.regions.details[region];
  if (rows.length < 2) return null;
  const { began_s, elapsed_s, rank: own } = rows[0].values;
  const middle = began_s + elapsed_s / 2;
  return middle > span.from && middle < span.to && (!rank || own === rank.rank) &&
    h("a", { class: "pin", style: `left: ${percent((middle - span.from) / (span.to - span.from))}`,
      ...linkHere(instanceAddress(run, region, 0)), "aria-label": `The slowest instance of ${title}`,
      tip: tipText("The slowest instance", `${seconds(elapsed_s)} at ${precisely(began_s, elapsed_s)}` +
        `${own === null ? "" : ` on rank ${own}`}; click to zoom in`) });
}

/** @param {Span} column */
const instantOf = ({ from, to }) => precisely(from, to - from);

/** The mean of some threads in one column of pixels.
 * @param {Run} run @param {string} title @param {ThreadRow[]} rows @param {Span} column */
export function threadsTip(run, title, rows, column) {
  const { timeline, regions } = run;
  const shares = rows.map(({ own }) => shadesOf(timeline, own, column, 1));
  const places = new Set();
  for (const { own } of rows)
    eachColumn(timeline, own, column, 1, (_, __, row) => {
      const site = timeline.entries.site[timeline.snapshots.entry[row]];
      places.add(regions.details[regionOf(run, site)]?.title ?? "[serial]");
    });
  return tipText(`${title} at ${instantOf(column)}`, [...places].slice(0, 3).join(", "),
    ...[...states, ...CONDITIONS].map(({ name }, shade) => {
      const mean = sum(shares.map((own) => own[shade])) / rows.length;
      return mean >= 0.005 && [swatch(SHADE_NAMES[shade]), `${name} ${share(mean)}`];
    }));
}

/** @param {Run} run @param {{title: string, has: (region: number) => boolean}} lane
 * @param {ThreadRow[]} openers @param {Span} column */
export function laneTip(run, { title, has }, openers, column) {
  let cover = 0;
  for (const { own } of openers)
    eachColumn(run.timeline, own, column, 1,
      (_, part, row) => (cover += has(outermostRegion(run, row)) ? part : 0));
  return tipText(title, cover > 0
    ? `${share(Math.min(cover, 1))} of the ${seconds(column.to - column.from)} from ${instantOf(column)}`
    : `not running at ${instantOf(column)}`);
}
