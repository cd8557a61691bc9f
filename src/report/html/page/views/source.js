// A source file with the time on each line, beside the instructions of the chosen line.
import { card, empty, h, note, percent, prose } from "page/dom.js";
import { fileName, seconds, share } from "page/format.js";
import { framesOf, listingsAt } from "page/model/instructions.js";
import { unnarrowed } from "page/model/slice.js";
import { chosenMeasure, flowOf, totalsBy } from "page/model/stacks.js";
import { entry, largest } from "page/numbers.js";
import { go, linkHere, linkTo, numbersIn, positionIn } from "page/route.js";
import { MEASURES, measureSwitcher } from "page/views/code.js";
import { menu, toolbar } from "page/widgets/controls.js";
import { placeName } from "page/widgets/links.js";
import { highlighter } from "page/widgets/syntax.js";

/** @typedef {import("page/model/stacks.js").Flow} Flow */
/** @typedef {Map<number, {self: number, total: number}>} Totals */

// Of a longer file, only the lines near samples and near the chosen one are shown.
const LONGEST_WHOLE_FILE = 1500;
const CONTEXT = 12;
// Time in the kernel gets a remark from these shares of its line's time and of all.
const KERNEL_LEAST_OF_LINE = 0.05;
const KERNEL_LEAST_OF_ALL = 0.002;

/** @param {number} value @param {number} most @param {number} whole @param {string} key */
const amount = (value, most, whole, key) =>
  h("td", { class: `amount ${key}`, "data-key": key, "data-value": value,
    style: `--share: ${percent(value / most)}`, tip: value > 0 && `${share(value / whole)} of all` },
  value > 0 && seconds(value));

/** @param {string} name @param {number} id @param {string[]} titles @param {Content} rows */
const listing = (name, id, titles, rows) =>
  h("div", { class: "listing", tabindex: 0, role: "group", "aria-label": name, "data-pane": `${name} ${id}` },
    h("table", { "data-table": name },
      h("thead", {}, h("tr", {}, titles.map((title) => h("th", {}, title)))), h("tbody", {}, rows)));

/** @param {number} length @param {number[]} wanted */
function linesToShow(length, wanted) {
  if (length && length <= LONGEST_WHOLE_FILE) return Array.from({ length }, (_, at) => at + 1);
  const reach = length ? CONTEXT : 0;
  const near = wanted.flatMap((line) => Array.from({ length: 2 * reach + 1 }, (_, i) => line - reach + i));
  return [...new Set(near)].filter((line) => line > 0 && (!length || line <= length)).sort((a, b) => a - b);
}

/** @param {Flow} flow */
const measuredOf = ({ code, measure }) => code.instructions.measures[code.measures.indexOf(measure)];

/** One line's skid from several listings is summed.
 * @param {Slice} slice @param {Flow} flow @param {number} file
 * @param {(line: number, kind: string, ...content: Content[]) => void} add */
function remarkOnSkid(slice, flow, file, add) {
  /** @type {Map<string, Skid>} */
  const skids = new Map();
  for (const skid of measuredOf(flow).skids)
    entry(skids, [skid.file, skid.line, skid.causeFile, skid.causeLine].join(), () => ({ ...skid, value: 0 }))
      .value += skid.value;
  const linkFor = (/** @type {number} */ other, /** @type {number} */ line) =>
    h("a", linkHere({ file: other, line, listing: null }),
      other === file ? `line ${line}` : `${fileName(flow.code.files[other].path)}:${line}`);
  const scope = slice.narrowed && ` (${unnarrowed(slice)})`;
  for (const skid of skids.values()) {
    const time = h("b", { "data-value": skid.value }, seconds(skid.value));
    if (skid.file === file && skid.causeFile >= 0)
      add(skid.line, "skid", "Skid: ", time, scope, ` of this is probably the ${skid.cause} at `,
        linkFor(skid.causeFile, skid.causeLine), ". A sample lands after the instruction that was slow.");
    if (skid.causeFile === file && skid.file >= 0)
      add(skid.causeLine, "cause", `This ${skid.cause} probably also causes the `, seconds(skid.value),
        scope, " of skid at ", linkFor(skid.file, skid.line), ".");
  }
}

/** What the analyses say about each line. @param {Slice} slice @param {Flow} flow @param {number} file
 * @param {Totals} totals */
function remarksOn(slice, flow, file, totals) {
  const { findings, loops, code: { nodes, functions, files, kernelLabel } } = slice.run;
  /** @type {Map<number, Content[]>} */
  const remarks = new Map();
  /** @param {number} line @param {string} kind @param {Content[]} content */
  const add = (line, kind, ...content) => entry(remarks, line, () => []).push(
    h("tr", { class: "remark", "data-remark": kind, "data-of": line }, h("td", { colspan: 3 }),
      h("td", {}, h("div", {}, content))));

  for (const { place, headline, gain_s, rewritten, verb } of findings.rows)
    if (place.file === files[file].path)
      add(place.line, "finding", h("b", {}, `The remedy ${verb} ${seconds(gain_s)}`,
        slice.narrowed && ` (${unnarrowed(slice)})`, ". "),
      prose(headline), rewritten && h("ins", {}, rewritten));
  loops.table.rows.forEach(({ values }, loop) => values.file === files[file].path &&
    add(values.line, "loop", h("a", linkTo("loops", { loop }), `Hot loop ${loop + 1}`), ": ",
      prose(values.verdict)));
  const inKernel = totalsBy(flow, (node) =>
    (functions[nodes.function[node]].name === kernelLabel && nodes.file[nodes.caller[node]] === file
      ? nodes.line[nodes.caller[node]]
      : -1));
  for (const [line, { self }] of inKernel)
    if (self >= KERNEL_LEAST_OF_LINE * (totals.get(line)?.total ?? 0) &&
      self >= KERNEL_LEAST_OF_ALL * flow.whole)
      add(line, "kernel", h("b", { "data-value": self }, seconds(self)),
        " of this line’s total is in the kernel, in page faults or system calls.");
  remarkOnSkid(slice, flow, file, add);
  return remarks;
}

/** @param {Slice} slice @param {Flow} flow @param {number} file @param {Totals} totals
 * @param {number} chosen */
function sourceListing(slice, flow, file, totals, chosen) {
  const { whole, code: { files } } = flow;
  const highlighted = highlighter(files[file]);
  const remarks = remarksOn(slice, flow, file, totals);
  const most = largest([...totals.values()].map(({ self }) => self));
  const shown = linesToShow(files[file].lines.length, [...totals.keys(), ...remarks.keys(), chosen]);
  return listing("source", file, ["total", "self", "line", ""], shown.map((line, at) => {
    const { self, total } = totals.get(line) ?? { self: 0, total: 0 };
    const number = total > 0
      ? h("a", { ...linkHere({ file, line, listing: null }), "data-focus": `line ${line}` }, `${line}`)
      : `${line}`;
    return [
      h("tr", { class: line === chosen && "target", "data-line": line,
        "data-gap": at > 0 && shown[at - 1] < line - 1 },
      amount(total, whole, whole, "total"), amount(self, most, whole, "self"),
      h("th", { scope: "row" }, number),
      h("td", { class: "code" }, highlighted(line))),
      remarks.get(line),
    ];
  }));
}

/** Each instruction is shown with its line in the chosen function, and what was inlined there.
 * @param {Flow} flow @param {ReturnType<typeof listingsAt>[number]} own @param {number} file */
function instructionListing(flow, { id, positions, chosen, hottest, isOwn }, file) {
  const { code, whole } = flow;
  const { address, text, target, block, depth } = code.instructions;
  const { self, total, causes } = measuredOf(flow);
  const most = largest(positions.map((at) => total[at]));
  /** @param {import("page/model/instructions.js").Frame} frame */
  const describe = (frame) => code.functions[frame.function].name +
    (frame.file < 0 ? "" : ` ${fileName(code.files[frame.file].path)}:${frame.line}`);
  return listing("instructions", id, ["total", "line", "address", ""], positions.map((at, row) => {
    const frames = framesOf(code, at);
    const frame = frames.find(isOwn) ?? frames[0];
    const inlined = frame !== frames[0] && code.functions[frames[0].function].name;
    return h("tr", { class: [chosen.has(at) && "chosen", at === hottest && "target"].filter(Boolean).join(" "),
      "data-gap": row > 0 && block[at - 1] !== block[at] },
    amount(total[at], most, whole, "self"),
    h("td", { class: "from" }, frame.file >= 0 && frame.line > 0 &&
      h("a", { ...linkHere({ file: frame.file, line: frame.line, listing: id }), tabindex: -1,
        tip: () => frames.map(describe).join("\ninlined in ") },
      `${frame.file === file ? "" : "…"}${frame.line}`)),
    h("th", { scope: "row" }, address[at]),
    h("td", { class: "code" },
      Array.from({ length: depth[at] }, () => h("i", { class: "loop" })), text[at],
      causes[at] && self[at] > 0.1 * most && h("span", { class: "kind",
        tip: `A sample lands after the instruction that was slow: probably ${causes[at]}` }, "skid"),
      (target[at] || inlined) && h("span", { class: "comment" }, `  ${target[at] || `in ${inlined}`}`)));
  }));
}

/** @param {Slice} slice @param {Flow} flow @param {number} file @param {number} line */
function instructionPanel(slice, flow, file, line) {
  const listings = listingsAt(flow.code, measuredOf(flow), file, line);
  if (!listings.length)
    return h("div", {}, h("h3", {}, "Instructions"), empty("None for this line",
      "The page holds those of the heaviest functions. " +
      `\`ompscope annotate --asm ${fileName(flow.code.files[file].path)}:${line}\` has all.`));
  const [asked] = numbersIn("listing", 1) ?? [];
  const position = Math.max(listings.findIndex(({ id }) => id === asked), 0);
  return h("div", {},
    h("h3", { "data-listing": listings[position].name },
      listings.length > 1
        ? menu("Instructions in", listings.map(({ name, total }) => `${name} · ${seconds(total)}`), position,
          (at) => go({ listing: listings[at].id }))
        : [h("span", {}, "Instructions in"), placeName(listings[position].name)],
      slice.narrowed && h("span", {}, unnarrowed(slice))),
    instructionListing(flow, listings[position], file));
}

/** @param {Totals} totals @returns {number[]} */
const hottestFirst = (totals) =>
  [...totals].sort(([, a], [, b]) => b.self - a.self || b.total - a.total).map(([key]) => key);

/** @param {Slice} slice */
export function sourceView(slice) {
  const { run } = slice;
  const { nodes, files } = run.code;
  if (!files.length)
    return card(null, null, empty("No source lines",
      "No sample fell in code with debug information. Compile with `-g` to see each line’s time."));
  const flow = flowOf(slice, chosenMeasure(run));
  const byFile = totalsBy(flow, (node) => nodes.file[node]);
  const file = positionIn("file", files, hottestFirst(byFile)[0] ?? 0);
  const choices = [...new Set([...hottestFirst(byFile), file])];
  const byLine = totalsBy(flow, (node) => (nodes.file[node] === file && nodes.line[node]) || -1);
  const [line] = numbersIn("line", 1) ?? hottestFirst(byLine);
  const names = choices.map((id) => `${fileName(files[id].path)} · ${seconds(byFile.get(id)?.self ?? 0)}`);
  return card(null, null,
    toolbar(
      menu("File", names, choices.indexOf(file), (at) => go({ file: choices[at], line: null, listing: null })),
      measureSwitcher(run.code, flow.measure)),
    files[file].changed && note("This file changed after the program was built; lines may be off."),
    !files[file].lines.length && note("The profile does not hold this file’s text."),
    !byLine.size && note(`No line of this file has any ${flow.measure.title}${slice.narrowed ? " here" : ""}.`),
    h("div", { class: "listings", style: `--heat: var(--${MEASURES[flow.measure.name].colour})` },
      h("div", {}, h("h3", { tip: files[file].path }, fileName(files[file].path)),
        sourceListing(slice, flow, file, byLine, line)),
      line > 0 && run.code.instructions.text.length > 0 && instructionPanel(slice, flow, file, line)));
}
