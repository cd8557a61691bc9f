// Just enough colour to find one's way in C, C++ and Fortran: directives, comments and strings.
import { h } from "page/dom.js";

const DIRECTIVE = /^\s*(#\s*pragma\s+omp\b|[!c*]\$omp\b)/i;
const C_TOKENS = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/.*|\/\*.*?(?:\*\/|$))/;
const FORTRAN_TOKENS = /("[^"]*"|'[^']*'|!.*)/;
const FIXED_FORM_TOKENS = /(^[c*].*|"[^"]*"|'[^']*'|(?<!^ {5})!.*)/i;

/** Gives what colours a line of a file, by its number. @param {Code["files"][number]} file */
export function highlighter({ path, lines }) {
  const tokens = /\.f(or|77)?$/i.test(path)
    ? FIXED_FORM_TOKENS
    : /\.f\d\d$/i.test(path) ? FORTRAN_TOKENS : C_TOKENS;
  // Only the lines above tell whether a line begins inside a comment. Such a line is read with a
  // mark before it that opens the comment again.
  let opening = "";
  const openings = lines.map((line) => {
    const own = opening;
    if (tokens === C_TOKENS && (own || line.includes("/*"))) {
      const [last, after] = (own + line).split(tokens).slice(-2);
      opening = !after && last.startsWith("/*") && !last.slice(2).endsWith("*/") ? "/*" : "";
    }
    return own;
  });
  /** @param {number} number @returns {Content} */
  return (number) => {
    const [line, before] = [lines[number - 1] ?? "", openings[number - 1] ?? ""];
    if (!before && DIRECTIVE.test(line)) return h("span", { class: "directive" }, line);
    return (before + line).split(tokens).map((part, i) => (i % 2
      ? h("span", { class: /^["']/.test(part) ? "string" : "comment" }, part.slice(i > 1 ? 0 : before.length))
      : part));
  };
}
