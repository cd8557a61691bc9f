// Links from a region, function or line to the view that explains it.
import { h } from "page/dom.js";
import { fileName } from "page/format.js";
import { states } from "page/report.js";
import { linkTo } from "page/route.js";
import { swatch } from "page/widgets/bars.js";

/** The attributes of a link to a line; null if the page has no such line.
 * @param {Code} code @param {string | null} path @param {Figure} line */
export function sourceAddress(code, path, line) {
  const file = code.files.findIndex((candidate) => candidate.path === path);
  return file < 0 || !line ? null : linkTo("source", { file, line });
}

/** @param {Code} code @param {string | null} path @param {Figure} line @param {Content} text */
export function sourceLink(code, path, line, text) {
  const address = sourceAddress(code, path, line);
  return address ? h("a", address, text) : text;
}

/** A line's text, if the page has it. @param {Code} code @param {string | null} path @param {Figure} line */
export function sourceLine({ files }, path, line) {
  const text = files.find((file) => file.path === path)?.lines[(line ?? 0) - 1]?.trim();
  return text && h("pre", { class: "line" }, text);
}

/** Where there is too little room the name is cut, since the place tells rows apart.
 * @param {string} name @param {string} where */
function placed(name, where) {
  const [, file, line] = /^(.*?)(:\d+\]?)?$/.exec(where) ?? [];
  return h("span", { class: "placed" }, h("span", {}, name), " ",
    h("span", { class: "where" }, h("span", {}, file), line));
}

/** A name with its place, such as "relax heat.c:88", where the place steps back.
 * @param {string} name */
export function placeName(name) {
  const [, before, where] =
    /^(.*?) (\[\w+ \S+\]|\S+(?::\d+(?:-\d+)?|\+0x\w+)(?: \(level \d+\))?)$/.exec(name) ?? [];
  return where ? placed(before, where) : name;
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
  if (file < 0) return placed(name, module);
  return h("a", linkTo("source", { file, line }),
    body ? placeName(name) : placed(name, `${fileName(code.files[file].path)}:${line}`));
}
