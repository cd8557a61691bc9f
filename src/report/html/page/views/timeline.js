// A row for each thread, coloured by state, under the phases and regions.
import { card, empty, fill, h, note, percent } from "page/dom.js";
import { instant, seconds, share, ticks } from "page/format.js";
import { eachColumn, shadesOf, snapshotsByThread } from "page/model/columns.js";
import { teamTime } from "page/model/figures.js";
import { regionOf } from "page/model/groups.js";
import { extentOf } from "page/model/slice.js";
import { clamp, overlap } from "page/numbers.js";
import { states } from "page/report.js";
import { go, linkTo, numbersIn, remember } from "page/route.js";
import { threadTime } from "page/views/summary.js";
import { listen } from "page/views/timeline_input.js";
import { paintLanes, paintThreads, SHADE_NAMES } from "page/views/timeline_paint.js";
import { legend, statePieces, swatch } from "page/widgets/bars.js";
import { toolbar } from "page/widgets/controls.js";
import { placeName } from "page/widgets/links.js";
import { showTip, tipText } from "page/widgets/tip.js";

/** @typedef {import("page/views/timeline_paint.js").ThreadRow} ThreadRow */

const REGION_LANES_MOST = 6;
const PHASE_DEPTH_MOST = 4;
const SNAPSHOTS_ACROSS_LEAST = 10;
const THREADS_HEIGHT = 560;
const LABEL_HEIGHT = 16;

const CONDITIONS = [
  { name: "work, blocked", colour: "asleep", meaning: "in the program’s code, asleep in the kernel" },
  { name: "preempted", colour: "preempted", meaning: "able to run, but waiting for a CPU" },
];

/** @param {Content} label @param {Content} content */
const lane = (label, content, kind = "") =>
  h("div", { class: `lane ${kind}` }, h("div", { class: "label" }, label),
    h("div", { class: "track" }, content));

/** @param {Span} span @param {number} from @param {number} to */
function extent(span, from, to) {
  const [left, right] = [from, to].map((at) => clamp((at - span.from) / (span.to - span.from), 0, 1));
  return `left: ${percent(left)}; width: ${percent(right - left)}`;
}

/** @param {Run} run */
function regionLanes({ regions: { details, table } }) {
  const outermost = [...details.keys()].filter((region) => table.rows[region].values.level === 1);
  const named = outermost.slice(0, REGION_LANES_MOST);
  const of = (/** @type {Content} */ label, /** @type {(region: number) => boolean} */ has) =>
    ({ label, has, canvas: h("canvas") });
  return [
    ...named.map((region) => of(
      h("a", { ...linkTo("region", { region }), tip: details[region].title },
        placeName(details[region].title)), (other) => other === region)),
    ...(outermost.length > named.length
      ? [of("other regions", (other) => other >= 0 && !named.includes(other))]
      : []),
    ...(named.length ? [of("[serial]", (other) => other < 0)] : []),
  ];
}

/** Phases in rows, so that none covers another. @param {Timeline} timeline */
function phaseRows({ phases }) {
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
const phaseBoxes = (phases, span, width) =>
  phases.filter(({ from_s, to_s }) => overlap(span, from_s, to_s) * width > (span.to - span.from) / 2)
    .map(({ name, paused, from_s, to_s }) =>
      h("button", { class: paused ? "phase paused" : "phase", style: extent(span, from_s, to_s),
        onclick: () => go({ from: from_s, to: to_s }),
        tip: tipText(name || "paused", `${seconds(to_s - from_s)}; click to choose this range`) },
      h("span", {}, name || "paused")));

/** @param {Timeline} timeline @param {ThreadRow[]} rows @param {number} pitch */
function threadLabels({ threads }, rows, pitch) {
  const every = 2 ** Math.max(Math.ceil(Math.log2(LABEL_HEIGHT / pitch)), 0);
  return rows.map(({ thread }, row) => row % every === 0 &&
    h("span", { class: !threads[thread].counted && "outsider",
      style: `top: ${row * pitch}px; line-height: ${Math.max(pitch - 3, 13)}px` },
    h("span", { class: "roomy" }, "thread "), threads[thread].label));
}

/** @param {Run} run @param {ThreadRow} row @param {Span} span One column's. */
function pointTip(run, { thread, own }, span) {
  const { timeline, regions } = run;
  const shares = shadesOf(timeline, own, span, 1);
  const places = new Set();
  eachColumn(timeline, own, span, 1, (_, __, row) => {
    const site = timeline.entries.site[timeline.snapshots.entry[row]];
    places.add(regions.details[regionOf(run, site)]?.title ?? "[serial]");
  });
  return tipText(`Thread ${timeline.threads[thread].label} at ${seconds(span.from)}`,
    [...places].slice(0, 3).join(", "),
    ...[...states, ...CONDITIONS].map(({ name }, shade) => shares[shade] >= 0.005 &&
      [swatch(SHADE_NAMES[shade]), `${name} ${share(shares[shade])}`]));
}

/** The first thread of each main process of the first rank.
 * @param {Timeline} timeline @param {ThreadRow[]} rows */
function openersOf({ threads }, rows) {
  /** @type {Map<number, ThreadRow>} */
  const openers = new Map();
  for (const row of rows) {
    const { main, run, process } = threads[row.thread];
    if (main && run === threads[rows[0].thread].run && !openers.has(process)) openers.set(process, row);
  }
  return openers.size ? [...openers.values()] : rows.slice(0, 1);
}

/** @param {Slice} slice @param {ThreadRow[]} rows */
function picture({ run, range }, rows) {
  const { timeline } = run;
  const whole = extentOf(timeline);
  const pitch = clamp(Math.floor(THREADS_HEIGHT / rows.length), rows.length > 2000 ? 1 : 2, 44);
  const [threads, together, axis] = [h("canvas"), h("canvas"), h("div")];
  const [lanes, phases] = [regionLanes(run), phaseRows(timeline)];
  const openers = openersOf(timeline, rows);
  const chosen = h("div", { class: "chosen-range", hidden: true });
  const surface = h("div", { class: "surface", tabindex: 0, role: "application",
    "data-focus": "timeline", "aria-label": "Timeline. Plus and minus zoom, the arrows pan, " +
      "and Enter chooses the visible range." }, chosen);
  let span = whole;
  const instantAt = (/** @type {number} */ at) => span.from + clamp(at, 0, 1) * (span.to - span.from);

  /** @param {Span | null} marked */
  function mark(marked) {
    chosen.hidden = !marked;
    if (marked) chosen.setAttribute("style", extent(span, marked.from, marked.to));
  }

  function draw() {
    const width = surface.clientWidth;
    if (!width) return;
    paintThreads(timeline, rows, span, { threads, together, width, pitch });
    paintLanes(run, openers, span, width, lanes);
    for (const { own, element } of phases) fill(element, phaseBoxes(own, span, width));
    const labelled = span.to - (50 * (span.to - span.from)) / width;
    fill(axis, ticks(span.from, labelled, width / 90).map((at) =>
      h("span", { style: extent(span, at, at) }, instant(at))));
    mark(range);
  }

  /** @param {number} from @param {number} length */
  function fit(from, length) {
    const least = SNAPSHOTS_ACROSS_LEAST * timeline.threads[openers[0].thread].snapshot_s;
    length = clamp(length, least, whole.to - whole.from);
    from = clamp(from, whole.from, whole.to - length);
    span = { from, to: from + length };
  }

  let frame = 0;
  /** @param {number} from @param {number} length */
  function show(from, length) {
    fit(from, length);
    const zoomed = span.to - span.from < whole.to - whole.from;
    remember({ zoom: zoomed ? [span.from, span.to].map((at) => at.toPrecision(7)).join(",") : null });
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  }

  /** @param {number} factor @param {number} at */
  function zoom(factor, at) {
    const length = Math.min(factor * (span.to - span.from), whole.to - whole.from);
    show(instantAt(at) - at * length, length);
  }

  listen(surface, {
    zoom,
    pan: (by) => show(span.from + by * (span.to - span.from), span.to - span.from),
    preview: (from, to) => mark({ from: instantAt(from), to: instantAt(to) }),
    choose: (from, to) =>
      go({ from: Number(instantAt(from).toPrecision(6)), to: Number(instantAt(to).toPrecision(6)) }),
    clear: () => (range ? go({ from: null, to: null }) : mark(null)),
    point(at, { clientX, clientY }) {
      const row = rows[Math.floor((clientY - threads.getBoundingClientRect().top) / pitch)];
      const column = { from: instantAt(at), to: instantAt(at + 1 / surface.clientWidth) };
      if (row && column.to > column.from) showTip(pointTip(run, row, column), clientX, clientY);
    },
  });
  const [start, end] = numbersIn("zoom", 2) ?? [whole.from, whole.to];
  fit(start, end - start);
  new ResizeObserver(draw).observe(surface);
  surface.addEventListener("themechange", draw);

  const button = (/** @type {string} */ title, /** @type {() => void} */ onclick) =>
    h("button", { class: "button", onclick, "data-focus": title }, title);
  threads.style.height = `${rows.length * pitch}px`;
  return {
    buttons: h("div", { class: "buttons" },
      button("Zoom in", () => zoom(0.5, 0.5)), button("Zoom out", () => zoom(2, 0.5)),
      range && button("Zoom to range", () => show(range.from, range.to - range.from)),
      button("Whole run", () => zoom(Infinity, 0.5))),
    element: h("div", { class: "timeline" },
      lane(null, axis, "axis"),
      phases.map((own, row) => lane(!row && "phases", own.element, "phases")),
      lanes.map(({ label, canvas }) => lane(label, canvas, "region")),
      lane(rows.every(({ thread }) => timeline.threads[thread].counted) ? "all threads" : "all in teams",
        together, "together"),
      lane(threadLabels(timeline, rows, pitch), threads, "threads"),
      surface),
  };
}

/** @param {Slice} slice */
export function timelineView(slice) {
  const { run, range } = slice;
  const rows = snapshotsByThread(run.timeline);
  if (!rows.length || !(run.timeline.to_s > run.timeline.from_s))
    return card(null, null, empty("No timeline",
      "The run was too short for a snapshot, or its threads’ states could not be followed."));
  const { buttons, element } = picture(slice, rows);
  const time = teamTime(slice);
  const { snapshots, entries } = run.timeline;
  const seen = new Set(rows.flatMap(({ own }) => own.map((row) => entries.state[snapshots.entry[row]])));
  const keys = [...statePieces(time).filter((_, state) => seen.has(state)), ...CONDITIONS];
  const step = run.timeline.threads[rows[0].thread].snapshot_s;
  return [
    card(null, null, toolbar(buttons, legend(keys.map((key) => ({ ...key, value: 1 })))), element,
      note("Drag to choose a range for the other views. Ctrl and the wheel zoom; Shift and a drag pan. " +
        `Each thread’s state is in_snapshots about every ${seconds(step)}.`,
      rows.some(({ thread }) => !run.timeline.threads[thread].counted) &&
        " Threads in italics join no OpenMP team.",
      run.timeline.ranks.length > 1 && " The phases and regions are the first rank’s.")),
    card(range ? "Thread time in the range" : "Thread time in the whole run", null,
      threadTime(slice, statePieces).bar),
  ];
}
