// Just enough colour to find one's way in C, C++ and Fortran: directives, comments and strings.
import { h } from "page/dom.js";

const DIRECTIVE = /^\s*(#\s*pragma\s+omp\b|[!c*]\$omp\b)/i;
const C_TOKENS = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$))/;
const FORTRAN_TOKENS = /("[^"]*"|'[^']*'|!.*)/;

/** @param {string} path @param {string} line @returns {Content} */
export function highlighted(path, line) {
  if (DIRECTIVE.test(line)) return h("span", { class: "directive" }, line);
  return line.split(/\.f(or|\d\d)?$/i.test(path) ? FORTRAN_TOKENS : C_TOKENS).map((part, i) =>
    i % 2 ? h("span", { class: /^["']/.test(part) ? "string" : "comment" }, part) : part);
}
