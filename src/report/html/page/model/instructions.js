// Finds the machine code of a source line. A listing is one function of the machine code, and an
// instruction belongs to its own line and to each line whose inlined call it came from.
import { entry, sum } from "page/numbers.js";

/** @typedef {{function: number, file: number, line: number}} Frame */

/** From the innermost. @param {Code} code @param {number} at @returns {Frame[]} */
export function framesOf({ instructions: { frame, frames } }, at) {
  const chain = [];
  for (let id = frame[at]; id >= 0; id = frames.inlined_into[id])
    chain.push({ function: frames.function[id], file: frames.file[id], line: frames.line[id] });
  return chain;
}

/** The function whose declaration is the last before a line.
 * @param {Code} code @param {number} file @param {number} line @returns {CodeFunction | undefined} */
function functionAround({ functions }, file, line) {
  const [around] = functions.filter((own) => own.file === file && own.line > 0 && own.line <= line)
    .sort((a, b) => b.line - a.line);
  return around;
}

/**
 * The listings that hold a line's code, the heaviest first. For a declaration or a line without
 * code, they are those that hold its function's.
 * @param {Code} code @param {MeasuredInstructions} measured @param {number} file @param {number} line
 */
export function listingsAt(code, measured, file, line) {
  const { functions, instructions: { listing } } = code;
  const around = functionAround(code, file, line);
  const all = [...listing.keys()];
  const chains = all.map((at) => framesOf(code, at));
  const weigh = (/** @type {number[]} */ positions) => sum(positions.map((at) => measured.total[at]));
  const ofLine = all.filter((at) => chains[at].some((frame) => frame.file === file && frame.line === line));
  const isOwn = (/** @type {Frame} */ frame) =>
    around !== undefined && functions[functions[frame.function].owner].name === functions[around.owner].name;
  const isHeading = around?.line === line && !(weigh(ofLine) > 0);
  const wanted = ofLine.length && !isHeading ? ofLine : all.filter((at) => chains[at].some(isOwn));

  /** @type {Map<number, number[]>} */
  const byListing = new Map();
  for (const at of wanted) entry(byListing, listing[at], () => []).push(at);
  return [...byListing].map(([id, own]) => ({
    id, total: weigh(own), isOwn,
    name: functions[chains[own[0]].at(-1)?.function ?? 0].name,
    positions: all.filter((at) => listing[at] === id),
    chosen: new Set(wanted === ofLine ? own : []),
    hottest: own.reduce((a, b) => (measured.total[b] > measured.total[a] ? b : a)),
  })).sort((a, b) => b.total - a.total);
}
