// Builds elements. Text only ever becomes text nodes, so no name can turn into markup.

/** @type {WeakMap<Element, Content | (() => Content)>} */
export const tips = new WeakMap();

/** @param {Content} content @returns {(Node | string)[]} */
const flatten = (content) =>
  Array.isArray(content) ? content.flatMap(flatten) : content ? [content] : [];

/** @template {Element} E @param {E} element @param {Content[]} content */
export function fill(element, ...content) {
  const fragment = document.createDocumentFragment();
  for (const child of flatten(content)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** @template {Element} E @param {E} element @param {Values} attributes @param {Content} content */
function build(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name === "tip") tips.set(element, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, content);
}

/**
 * Besides attributes it takes listeners such as `onclick`, and a `tip` to show on hover or focus.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Values} [attributes] @param {Content[]} content
 */
export const h = (tag, attributes = {}, ...content) =>
  build(document.createElement(tag), attributes, content);

/** @param {string} tag @param {Values} attributes @param {Content[]} content */
export const svg = (tag, attributes, ...content) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

/** A CSS length. @param {number} share */
export const percent = (share) => `${(100 * (Number.isFinite(share) ? share : 0)).toFixed(3)}%`;

/** The analysis's sentences, with what they put in backquotes as code. @param {string} text */
export const prose = (text) =>
  text.split(/`([^`]*)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @param {Content} title @param {Content} aside @param {Content[]} content */
export const card = (title, aside, ...content) =>
  h("section", { class: "card" },
    (title || aside) &&
      h("header", {}, title && h("h2", {}, title), aside && h("div", { class: "aside" }, aside)),
    content);

/** @param {Content[]} content */
export const note = (...content) => h("p", { class: "note" }, content);

/** @param {string} title @param {string} text */
export const empty = (title, text) =>
  h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, prose(text)));

/** Runs `draw`. If that removes what has the focus, whatever has the same `data-focus` gets it.
 * @param {() => void} draw @param {() => Element} otherwise Gets it if there is no such element. */
export function keepingFocus(draw, otherwise) {
  const before = document.activeElement;
  draw();
  if (!before || before.isConnected) return;
  const key = before.getAttribute("data-focus");
  const next = (key && document.querySelector(`[data-focus="${CSS.escape(key)}"]`)) || otherwise();
  if (!(next instanceof HTMLElement)) return;
  if (next.tabIndex < 0) next.tabIndex = -1;
  next.focus({ preventScroll: true });
}
