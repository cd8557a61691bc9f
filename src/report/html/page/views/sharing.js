// The cache lines that threads fight over, drawn by offset and thread.
import { card, empty, h, percent, prose } from "page/dom.js";
import { counted, seconds, share } from "page/format.js";
import { entry, largest } from "page/numbers.js";
import { legend } from "page/widgets/bars.js";
import { placeName, sourceAddress, sourceLine, sourceLink } from "page/widgets/links.js";
import { modelTable } from "page/widgets/table.js";
import { tipText } from "page/widgets/tip.js";

const LINE_BYTES = 64;
const WORD_BYTES = 8;
const ROOMY_THREADS_MOST = 12;

// In the order in which they are drawn, so that a write lies over a read of the same bytes.
const ACCESSES = [
  { name: "read", colour: "blocked", value: 1 },
  { name: "write", colour: "lock", value: 1 },
  { name: "atomic", colour: "atomic", value: 1 },
];

/** @type {Record<string, string>} */
const MEANINGS = {
  false: "The threads use different bytes of one cache line, and each write takes the line from the others.",
  true: "The threads use the same bytes, and each write takes the line from the others.",
};

/** @type {Record<string, string>} */
const FINDINGS = { false: "false_sharing", true: "contended_data" };

/** @param {number} offset @param {number} size */
const extent = (offset, size) =>
  `left: ${percent(offset / LINE_BYTES)}; width: ${percent(Math.min(size, LINE_BYTES - offset) / LINE_BYTES)}`;

/** One thread's use of some bytes, which leads to the line that takes the most time there.
 * @param {Code} code @param {Values[]} same @param {string} colour */
function accessBox(code, same, colour) {
  const sorted = same.toSorted((a, b) => b.time_s - a.time_s);
  const [{ offset, size, access, thread, variable, file, line }] = sorted;
  const bytes = `${access}, bytes ${offset} to ${offset + size - 1}`;
  return h("a", { class: `access ${access}`, ...sourceAddress(code, file, line), "data-colour": colour,
    "data-offset": offset, "aria-label": `thread ${thread}: ${bytes}`,
    style: `${extent(offset, size)}; background: var(--${colour})`,
    tip: () => tipText(`Thread ${thread}: ${bytes}`, variable && h("code", {}, variable),
      ...sorted.slice(0, 4).map(({ shown, time_s }) => `${shown}, ${seconds(time_s)}`)) },
  h("span", {}, variable));
}

/** @param {Code} code @param {Values[]} accesses One thread's. */
const accessBoxes = (code, accesses) => ACCESSES.map(({ name, colour }) => {
  /** @type {Map<string, Values[]>} */
  const byBytes = new Map();
  for (const own of accesses.filter(({ access }) => access === name))
    entry(byBytes, `${own.offset} ${own.size}`, () => []).push(own);
  return [...byBytes.values()].map((same) => accessBox(code, same, colour));
});

/** @param {Code} code @param {Table} accesses */
function cacheLine(code, { rows }) {
  const all = rows.map(({ values }) => values).sort((a, b) => a.rank - b.rank || a.thread - b.thread);
  const hasRanks = largest(all.map(({ rank }) => rank)) > 0;
  /** @type {Map<string, Values[]>} */
  const byThread = new Map();
  for (const own of all)
    entry(byThread, `${hasRanks ? `rank ${own.rank}, ` : ""}thread ${own.thread}`, () => []).push(own);
  const offsets = Array.from({ length: LINE_BYTES / WORD_BYTES }, (_, word) => word * WORD_BYTES);
  return [
    h("div", { class: byThread.size > ROOMY_THREADS_MOST ? "cache-line dense" : "cache-line" },
      h("span", {}, "byte"),
      h("div", { class: "offsets" }, offsets.map((offset) => h("span", {}, `${offset}`))),
      [...byThread].map(([name, own]) =>
        [h("span", {}, name), h("div", { class: "bytes", "data-name": name }, accessBoxes(code, own))])),
    legend(ACCESSES.filter(({ name }) => all.some(({ access }) => access === name))),
  ];
}

/** @param {Run} run @param {number} at */
function dataCard({ code, findings, sharing: { table, accesses } }, at) {
  const { variable, kind, time_s, share: part, lines, shown, file, line } = table.rows[at].values;
  const finding = findings.rows.find(({ id, place, variable: its }) =>
    id === FINDINGS[kind] && its === (variable ?? "") && place.file === file && place.line === line);
  return card([variable ? h("code", {}, variable) : "Unnamed data", ` has ${kind} sharing`],
    `${seconds(time_s)} of thread time, ${share(part)} of all work`,
    h("p", { class: "lead" }, MEANINGS[kind], lines > 1 && ` Its ${counted(lines, "line")} are drawn as one.`),
    cacheLine(code, accesses[at]),
    shown && h("div", { class: "quoted" },
      h("p", {}, "Written in ", sourceLink(code, file, line, placeName(shown))), sourceLine(code, file, line)),
    finding && h("p", { class: "lead" }, h("b", {}, `The remedy ${finding.verb} ${seconds(finding.gain_s)}. `),
      prose(finding.remedy)),
    h("details", {}, h("summary", {}, "Each access"),
      modelTable(`shared ${at}`, { ...accesses[at], notes: [] }, { code })));
}

/** @param {Slice} slice */
export function sharingView({ run }) {
  const { table } = run.sharing;
  if (!table.rows.length) return card(null, null, empty("No contended data", table.notes[0]));
  return [
    table.rows.length > 1 &&
      card("Contended data", "cache lines that threads fight over",
        modelTable("sharing", table, { code: run.code })),
    table.rows.map((_, at) => dataCard(run, at)),
  ];
}
