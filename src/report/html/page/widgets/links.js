// Links from a region, function or line to the view that explains it.
import { h } from "page/dom.js";
import { fileName } from "page/format.js";
import { states } from "page/report.js";
import { linkTo } from "page/route.js";
import { swatch } from "page/widgets/bars.js";

/** @param {Code} code @param {string | null} path @param {Figure} line @param {Content} text */
export function sourceLink(code, path, line, text) {
  const file = code.files.findIndex((candidate) => candidate.path === path);
  return file < 0 || !line ? text : h("a", linkTo("source", { file, line }), text);
}

/** A name with its place, such as "relax heat.c:88", where the place steps back.
 * @param {string} name */
export function placeName(name) {
  const [, before, where] = /^(.*?) (\S+(?::\d+|\+0x\w+)(?: \(level \d+\))?)$/.exec(name) ?? [];
  return where ? [before, " ", h("span", { class: "where" }, where)] : name;
}

/** The colour of a frame such as "[OpenMP lock]". @param {CodeFunction} label */
export const labelColour = ({ name }) =>
  states.find(({ frame, group }) => frame === name && group !== "work")?.name ?? "unknown";

/** Where a function is, or with `node` the line that it was at.
 * @param {Code} code @param {number} id @param {number} [node] */
export function placeOf({ functions, nodes }, id, node) {
  return node !== undefined && nodes.file[node] >= 0 && nodes.line[node] > 0
    ? { file: nodes.file[node], line: nodes.line[node] }
    : { file: functions[id].file, line: functions[id].line };
}

/** @param {Code} code @param {number} id @param {number} [node] */
export function functionLink(code, id, node) {
  const { name, label, module, body } = code.functions[id];
  if (label) return [swatch(labelColour(code.functions[id])), name];
  const { file, line } = placeOf(code, id, node);
  if (file < 0) return [name, " ", h("span", { class: "where" }, module)];
  return h("a", linkTo("source", { file, line }), name,
    !body && [" ", h("span", { class: "where" }, `${fileName(code.files[file].path)}:${line}`)]);
}
