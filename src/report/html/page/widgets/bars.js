// Bars, legends and headline figures.
import { h, percent } from "page/dom.js";
import { seconds, share } from "page/format.js";
import { valueOf } from "page/model/facts.js";
import { sum } from "page/numbers.js";
import { index, states } from "page/report.js";
import { tipText } from "page/widgets/tip.js";

/** @typedef {{name: string, colour: string, value: number, meaning?: string}} Piece */

/** A colour of the style sheets, such as a state's. @param {string} name */
export const paint = (name) => `background: var(--${name})`;
/** @param {string} colour */
export const swatch = (colour) => h("i", { class: "swatch", style: paint(colour) });

/** @param {number[]} time By state. @returns {Piece[]} */
export const statePieces = (time) =>
  states.map(({ name, meaning }, state) => ({ name, meaning, colour: name, value: time[state] }));

/** With work divided into its parts, and machine wait apart.
 * @param {Float64Array} account @returns {Piece[]} */
export const partPieces = (account) =>
  index.vocabulary.pieces.map(({ metric, ...piece }) => ({ ...piece, value: valueOf(metric, account) ?? 0 }));

/**
 * Pieces side by side, as wide together as their share of `scale`.
 * @param {Piece[]} pieces @param {{scale?: number, labelled?: boolean}} [options]
 */
export function stackedBar(pieces, { scale, labelled } = {}) {
  const shown = pieces.filter(({ value }) => value > 0);
  const whole = sum(shown.map(({ value }) => value));
  const describe = (/** @type {Piece} */ { name, value }) => `${name} ${share(value / whole)}`;
  return h("div", { class: labelled ? "stack large" : "stack", role: "img",
    "aria-label": shown.map(describe).join(", "), style: `width: ${percent(whole / (scale ?? whole))}` },
  shown.filter(({ value }) => value > 0.001 * whole).map((piece) =>
    h("span", { style: `flex: ${(100 * piece.value) / whole}; ${paint(piece.colour)}`,
      "data-colour": piece.colour,
      tip: () => tipText([swatch(piece.colour), describe(piece)], seconds(piece.value), piece.meaning) },
    labelled && h("b", {}, describe(piece)))));
}

/** Names the pieces that can be seen. @param {Piece[]} pieces */
export function legend(pieces, withFigures = false) {
  const whole = sum(pieces.map(({ value }) => Math.max(value, 0)));
  return h("ul", { class: "legend" },
    pieces.filter(({ value }) => value > 0.0005 * whole).map(({ name, colour, value, meaning }) =>
      h("li", { tip: meaning, "data-name": name }, swatch(colour), name,
        withFigures && [h("b", { "data-value": value }, seconds(value)),
          h("span", {}, share(value / whole))])));
}

/** @param {Piece[]} pieces */
export const largeBar = (pieces) => [stackedBar(pieces, { labelled: true }), legend(pieces, true)];

/** @param {number} part From 0 to 1. */
export const meter = (part, colour = "work") =>
  h("div", { class: "meter" }, h("span", { style: `width: ${percent(part)}; ${paint(colour)}` }));

/** @param {{key: string, title: string, value: Figure, text: Content, detail?: string,
 *   tip?: Content}[]} figures */
export const tiles = (figures) =>
  h("dl", { class: "tiles" },
    figures.map(({ key, title, value, text, detail, tip }) =>
      h("div", { tip, tabindex: tip && 0 },
        h("dt", {}, title),
        h("dd", { "data-key": key, "data-value": value }, text),
        h("dd", { class: "detail" }, detail))));
