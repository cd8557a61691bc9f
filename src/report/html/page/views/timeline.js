// A row for each thread, coloured by state, under the phases and regions.
import { card, empty, fill, h, note } from "page/dom.js";
import { instant, seconds, ticks } from "page/format.js";
import { snapshotsByThread } from "page/model/columns.js";
import { teamTime } from "page/model/figures.js";
import { extentOf, whyEmpty } from "page/model/slice.js";
import { clamp } from "page/numbers.js";
import { go, linkTo, numbersIn, parameter, remember } from "page/route.js";
import { deviceKeys, deviceLanes } from "page/views/offload_tracks.js";
import { threadTime } from "page/views/summary.js";
import { listen } from "page/views/timeline_input.js";
import { chosenInstance, CONDITIONS, extent, instanceBox, laneTip, phaseBoxes, phaseRows, slowestPin,
  threadsTip } from "page/views/timeline_marks.js";
import { paintLanes, paintThreads } from "page/views/timeline_paint.js";
import { legend, statePieces } from "page/widgets/bars.js";
import { toolbar } from "page/widgets/controls.js";
import { placeName } from "page/widgets/links.js";
import { showTip } from "page/widgets/tip.js";

/** @typedef {import("page/views/timeline_paint.js").ThreadRow} ThreadRow */

const REGION_LANES_MOST = 6;
const SNAPSHOTS_ACROSS_LEAST = 10;
const THREADS_HEIGHT = 560;
const LABEL_HEIGHT = 16;

/** @param {Content} label @param {Content} content */
const lane = (label, content, kind = "") =>
  h("div", { class: `lane ${kind}` }, h("div", { class: "label" }, label),
    h("div", { class: "track" }, content));

/** @param {Slice} slice */
function regionLanes(slice) {
  const { details, table } = slice.run.regions;
  const outermost = [...details.keys()].filter((region) => table.rows[region].values.level === 1);
  const marked = chosenInstance(slice)?.region;
  const named = outermost.filter((region, at) => at < REGION_LANES_MOST || region === marked);
  /** @param {string} title @param {(region: number) => boolean} has @param {number} [region] */
  const of = (title, has, region) => ({ title, has, region, canvas: h("canvas"), pins: h("div"),
    label: region === undefined
      ? title
      : h("a", { ...linkTo("region", { region }), tip: title }, placeName(title)) });
  return [
    ...named.map((region) => of(details[region].title, (other) => other === region, region)),
    ...(outermost.length > named.length
      ? [of("other regions", (other) => other >= 0 && !named.includes(other))]
      : []),
    ...(named.length ? [of("[serial]", (other) => other < 0)] : []),
  ];
}

/** @param {Timeline} timeline @param {ThreadRow[]} rows @param {number} pitch */
function threadLabels({ threads }, rows, pitch) {
  const every = 2 ** Math.max(Math.ceil(Math.log2(LABEL_HEIGHT / pitch)), 0);
  return rows.map(({ thread }, row) => row % every === 0 &&
    h("span", { class: !threads[thread].counted && "outsider",
      style: `top: ${row * pitch}px; line-height: ${Math.max(pitch - 3, 13)}px` },
    h("span", { class: "roomy" }, "thread "), threads[thread].label));
}

/** Takes what `--from` and `--to` take. @param {"from" | "to"} end @param {string} placeholder */
function endField(end, placeholder) {
  /** @type {HTMLInputElement} */
  const input = h("input", { type: "text", size: 8, placeholder, value: parameter(end),
    "data-focus": `range ${end}`, onchange: () => go({ [end]: input.value.trim() || null }) });
  return h("label", { class: "menu" }, h("span", {}, end), input);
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
function picture(slice, rows) {
  const { run, range } = slice;
  const { timeline } = run;
  const whole = extentOf(timeline);
  const pitch = clamp(Math.floor(THREADS_HEIGHT / rows.length), rows.length > 2000 ? 1 : 2, 44);
  const [threads, together, axis] = [h("canvas"), h("canvas"), h("div")];
  const [lanes, phases] = [regionLanes(slice), phaseRows(timeline)];
  const openers = openersOf(timeline, rows);
  const devices = deviceLanes(run, (own) => rows.some(({ thread }) => timeline.threads[thread].run === own));
  const chosen = h("div", { class: "chosen-range", hidden: true });
  const marks = h("div");
  const inTeams = rows.filter(({ thread }) => timeline.threads[thread].counted);
  const surface = h("div", { class: "surface", tabindex: 0, role: "application",
    "data-focus": "timeline", "aria-label": "Timeline. Plus and minus zoom, the arrows pan, " +
      "and Enter chooses the visible range." }, chosen, marks);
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
    for (const device of devices) device.paint(span, width);
    for (const { own, element } of phases) fill(element, phaseBoxes(own, span, width));
    for (const { region, pins } of lanes) fill(pins, region !== undefined && slowestPin(slice, region, span));
    fill(marks, instanceBox(slice, span));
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
    remember({ zoom: zoomed ? [span.from, span.to].map((at) => at.toFixed(6)).join(",") : null });
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  }

  /** @param {number} factor @param {number} at */
  function zoom(factor, at) {
    const length = Math.min(factor * (span.to - span.from), whole.to - whole.from);
    show(instantAt(at) - at * length, length);
  }

  /** @param {Span} column @param {number} y */
  function tipAt(column, y) {
    const isUnder = (/** @type {Element} */ canvas) => {
      const box = canvas.closest(".lane")?.getBoundingClientRect();
      return box && y >= box.top && y < box.bottom;
    };
    const row = rows[Math.floor((y - threads.getBoundingClientRect().top) / pitch)];
    if (row) return threadsTip(run, `Thread ${timeline.threads[row.thread].label}`, [row], column);
    if (isUnder(together)) return threadsTip(run, "All threads in teams", inTeams, column);
    const device = devices.find(({ canvas }) => isUnder(canvas));
    if (device) return device.tip(column);
    const own = lanes.find(({ canvas }) => isUnder(canvas));
    return own && laneTip(run, own, openers, column);
  }

  listen(surface, {
    zoom,
    pan: (by) => show(span.from + by * (span.to - span.from), span.to - span.from),
    preview: (from, to) => mark({ from: instantAt(from), to: instantAt(to) }),
    choose: (from, to) =>
      go({ from: Number(instantAt(from).toFixed(6)), to: Number(instantAt(to).toFixed(6)) }),
    cancel: () => mark(range),
    clear: () => go({ from: null, to: null }),
    point(at, { clientX, clientY }) {
      const column = { from: instantAt(at), to: instantAt(at + 1 / surface.clientWidth) };
      if (column.to > column.from) showTip(tipAt(column, clientY), clientX, clientY);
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
      lanes.map(({ label, canvas, pins }) => lane(label, [canvas, pins], "region")),
      lane(inTeams.length === rows.length ? "all threads" : "all in teams", together, "together"),
      lane(threadLabels(timeline, rows, pitch), threads, "threads"),
      devices.map(({ label, canvas }) => lane(label, canvas, "device")),
      surface),
  };
}

/** @param {Slice} slice */
export function timelineView(slice) {
  const { run, range } = slice;
  const rows = snapshotsByThread(run.timeline, slice.rank);
  if (!rows.length || !(run.timeline.to_s > run.timeline.from_s))
    return card(null, null, empty("No timeline",
      whyEmpty(slice, "The run was too short for a snapshot, or its threads’ states could not be followed.")));
  const { buttons, element } = picture(slice, rows);
  const time = teamTime(slice);
  const { snapshots, entries } = run.timeline;
  const seen = new Set(rows.flatMap(({ own }) => own.map((row) => entries.state[snapshots.entry[row]])));
  const keys = [...statePieces(time).filter((_, state) => seen.has(state)), ...CONDITIONS];
  const step = run.timeline.threads[rows[0].thread].snapshot_s;
  return [
    card(null, null,
      toolbar(buttons, endField("from", "the start"), endField("to", "the end"),
        legend(keys.map((key) => ({ ...key, value: 1 })))),
      element,
      deviceKeys(run),
      note("Drag to choose a range for the other views. Ctrl and the wheel zoom; Shift and a drag pan. " +
        `Each thread’s state is noted about every ${seconds(step)}.`,
      run.regions.details.some(({ slowest }) => slowest.rows.length > 1) &&
        " A red pin marks a region’s slowest instance.",
      rows.some(({ thread }) => !run.timeline.threads[thread].counted) &&
        " Threads in italics join no OpenMP team.",
      slice.ranks.length > 1 && " The regions’ lanes are the first rank’s.",
      run.timeline.ranks.length > 1 && run.timeline.phases.length > 0 && " The phases are the first rank’s.")),
    card(range ? "Thread time in the range" : "Thread time in the whole run", null,
      threadTime(slice, statePieces(time)).bar),
  ];
}
