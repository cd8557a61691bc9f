// A source file with the time on each line, beside the instructions of the chosen line's function.
import { card, empty, h, note, percent, prose } from "page/dom.js";
import { fileName, seconds, share } from "page/format.js";
import { chosenMeasure, flowOf, totalsBy } from "page/model/stacks.js";
import { largest } from "page/numbers.js";
import { go, linkHere, numbersIn, positionIn } from "page/route.js";
import { MEASURES, measureSwitcher } from "page/views/code.js";
import { menu, toolbar } from "page/widgets/controls.js";
import { highlighted } from "page/widgets/syntax.js";

/** @typedef {import("page/model/stacks.js").Flow} Flow */
/** @typedef {Map<number, {self: number, total: number}>} Totals */

// Of a longer file, only the lines near samples and near the chosen one are shown.
const LONGEST_WHOLE_FILE = 1500;
const CONTEXT = 12;

/** @param {number} value @param {number} most @param {number} whole @param {string} key */
const amount = (value, most, whole, key) =>
  h("td", { class: `amount ${key}`, "data-key": key, "data-value": value,
    style: `--share: ${percent(value / most)}`, tip: value > 0 && `${share(value / whole)} of all` },
  value > 0 && seconds(value));

/** @param {string} name @param {string[]} titles @param {Content} rows */
const listing = (name, titles, rows) =>
  h("div", { class: "listing", tabindex: 0, role: "group", "aria-label": name },
    h("table", { "data-table": name },
      h("thead", {}, h("tr", {}, titles.map((title) => h("th", {}, title)))), h("tbody", {}, rows)));

/** @param {number} length @param {number[]} wanted */
function linesToShow(length, wanted) {
  if (length && length <= LONGEST_WHOLE_FILE) return Array.from({ length }, (_, at) => at + 1);
  const reach = length ? CONTEXT : 0;
  const near = wanted.flatMap((line) => Array.from({ length: 2 * reach + 1 }, (_, i) => line - reach + i));
  return [...new Set(near)].filter((line) => line > 0 && (!length || line <= length)).sort((a, b) => a - b);
}

/** @param {Run} run @param {Flow} flow @param {number} file @param {Totals} totals
 * @param {number} chosen */
function sourceListing(run, { whole }, file, totals, chosen) {
  const { path, lines } = run.code.files[file];
  const most = largest([...totals.values()].map(({ self }) => self));
  const shown = linesToShow(lines.length, [...totals.keys(), chosen]);
  return listing("source", ["total", "self", "line", ""], shown.map((line, at) => {
    const { self, total } = totals.get(line) ?? { self: 0, total: 0 };
    const findings = run.findings.rows.filter(({ place }) => place.file === path && place.line === line);
    const number = total > 0
      ? h("a", { ...linkHere({ file, line }), "data-focus": `line ${line}` }, `${line}`)
      : `${line}`;
    return [
      h("tr", { class: line === chosen && "target", "data-line": line,
        "data-gap": at > 0 && shown[at - 1] < line - 1 },
      amount(total, whole, whole, "total"), amount(self, most, whole, "self"),
      h("th", { scope: "row" }, number),
      h("td", { class: "code" }, highlighted(path, lines[line - 1] ?? ""))),
      findings.map(({ headline, gain_s, rewritten, verb }) =>
        h("tr", { class: "remark" }, h("td", { colspan: 3 }),
          h("td", {}, h("div", {},
            h("b", {}, `The remedy ${verb} ${seconds(gain_s)}. `),
            prose(headline), rewritten && h("ins", {}, rewritten))))),
    ];
  }));
}

/** @param {Flow} flow @param {number} file @param {number} line */
function listingAt({ code, measure }, file, line) {
  const around = code.functions.filter((own) => own.file === file && own.line <= line)
    .sort((a, b) => b.line - a.line)[0];
  return measure.listings.find((own) => own.function === around?.owner) ??
    measure.listings.find(({ instructions }) =>
      instructions.some((own) => own.file === file && own.line === line));
}

/** @param {Flow} flow @param {Instruction[]} instructions @param {number} file @param {number} line */
function instructionListing({ code, whole }, instructions, file, line) {
  const most = largest(instructions.map(({ total }) => total));
  const ofLine = instructions.filter((own) => own.file === file && own.line === line);
  const hottest = ofLine.toSorted((a, b) => b.total - a.total)[0];
  return listing("instructions", ["total", "line", "address", ""], instructions.map((own, at) =>
    h("tr", { class: own === hottest ? "chosen target" : ofLine.includes(own) && "chosen",
      "data-gap": at > 0 && instructions[at - 1].block !== own.block },
    amount(own.total, most, whole, "self"),
    h("td", { class: "from" }, own.file >= 0 && own.line > 0 &&
      h("a", { ...linkHere({ file: own.file, line: own.line }), tabindex: -1,
        tip: `${fileName(code.files[own.file].path)}:${own.line}` },
      `${own.file === file ? "" : "…"}${own.line}`)),
    h("th", { scope: "row" }, own.address),
    h("td", { class: "code" },
      Array.from({ length: own.depth }, () => h("i", { class: "loop" })), own.text,
      own.target && h("span", { class: "comment" }, `  ${own.target}`),
      own.skid && own.self > 0.1 * most && h("span", { class: "kind",
        tip: `A sample lands after the instruction that was slow: probably ${own.skid}` }, "skid")))));
}

/** @param {Totals} totals @returns {number[]} */
const hottestFirst = (totals) =>
  [...totals].sort(([, a], [, b]) => b.self - a.self || b.total - a.total).map(([key]) => key);

/** @param {Slice} slice */
export function sourceView(slice) {
  const { run } = slice;
  const { nodes, files, functions } = run.code;
  if (!files.length)
    return card(null, null, empty("No source lines",
      "No sample fell in code with debug information. Compile with `-g` to see each line’s time."));
  const flow = flowOf(slice, chosenMeasure(run));
  const byFile = totalsBy(flow, (node) => nodes.file[node]);
  const file = positionIn("file", files, hottestFirst(byFile)[0] ?? 0);
  const choices = [...new Set([...hottestFirst(byFile), file])];
  const byLine = totalsBy(flow, (node) => (nodes.file[node] === file && nodes.line[node]) || -1);
  const [line] = numbersIn("line", 1) ?? hottestFirst(byLine);
  const code = listingAt(flow, file, line);
  const names = choices.map((id) => `${fileName(files[id].path)} · ${seconds(byFile.get(id)?.self ?? 0)}`);
  return card(null, null,
    toolbar(menu("File", names, choices.indexOf(file), (at) => go({ file: choices[at], line: null })),
      measureSwitcher(run.code, flow.measure)),
    files[file].changed && note("This file changed after the program was built; lines may be off."),
    !files[file].lines.length && note("The profile does not hold this file’s text."),
    h("div", { class: "listings", style: `--heat: var(--${MEASURES[flow.measure.name].colour})` },
      h("div", {}, h("h3", { tip: files[file].path }, fileName(files[file].path)),
        sourceListing(run, flow, file, byLine, line)),
      code && code.instructions.length > 0 &&
        h("div", {},
          h("h3", {}, functions[code.function].name,
            h("span", {}, slice.range ? "instructions, for the whole run" : "instructions")),
          instructionListing(flow, code.instructions, file, line))));
}
