// Menus, sliders and switches, all of them the browser's own controls or plain links.
import { h } from "page/dom.js";
import { linkHere } from "page/route.js";

/** @param {string} label @param {string[]} names @param {number} chosen
 * @param {(position: number) => void} choose */
export function menu(label, names, chosen, choose, key = label) {
  /** @type {HTMLSelectElement} */
  const select = h("select",
    { "aria-label": key, "data-focus": `menu ${key}`, onchange: () => choose(select.selectedIndex) },
    names.map((name, at) => h("option", { selected: at === chosen }, name)));
  return h("label", { class: "menu" }, h("span", {}, label), select);
}

/** Links that set one parameter.
 * @param {string} name @param {[value: string, title: string][]} choices @param {string} chosen
 * @param {import("page/route.js").Changes} [also] */
export const switcher = (name, choices, chosen, also = {}) =>
  h("div", { class: "switcher" },
    choices.map(([value, title]) =>
      h("a", { ...linkHere({ ...also, [name]: value }), "aria-current": value === chosen && "true",
        "data-focus": `${name} ${value}` }, title)));

/**
 * `move` gets the new value; `show` sets the position and the text beside it.
 * @param {string} label @param {{min: number, max: number, step: number}} bounds
 * @param {(value: number) => void} move
 */
export function slider(label, bounds, move) {
  /** @type {HTMLInputElement} */
  const input = h("input", { type: "range", ...bounds, "aria-label": label,
    oninput: () => move(input.valueAsNumber) });
  const output = h("output");
  return {
    element: h("label", { class: "slider" }, h("span", {}, label), output, input),
    /** @param {number} value @param {string} text */
    show(value, text) {
      input.value = `${value}`;
      input.setAttribute("aria-valuetext", text);
      output.textContent = text;
    },
  };
}

/** @param {Content[]} content */
export const toolbar = (...content) => h("div", { class: "toolbar" }, content);
