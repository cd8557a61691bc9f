// The one tooltip, for whatever has a `tip` and is under the pointer or has the focus.
import { fill, h, tips } from "page/dom.js";
import { clamp } from "page/numbers.js";

const GAP = 14;
const box = h("div", { class: "tip", id: "tip", role: "tooltip", hidden: true });

export function hideTip() {
  box.hidden = true;
}

/** @param {Content} content @param {number} x @param {number} y */
export function showTip(content, x, y) {
  fill(box, content).hidden = !content;
  const { width, height } = box.getBoundingClientRect();
  const below = y + GAP + height < innerHeight;
  box.style.left = `${clamp(x + GAP, 4, document.documentElement.clientWidth - width - 4)}px`;
  box.style.top = `${Math.max(below ? y + GAP : y - GAP - height, 4)}px`;
}

/** @param {EventTarget | null} target @param {number} x @param {number} y */
function showTipOf(target, x, y) {
  let element = target instanceof Element ? target : null;
  while (element && !tips.has(element)) element = element.parentElement;
  const tip = element && tips.get(element);
  showTip(typeof tip === "function" ? tip() : tip, x, y);
}

export function startTips() {
  document.body.append(box);
  // While capturing, so that a chart's own listener can show another tip afterwards.
  addEventListener("pointermove", (event) => showTipOf(event.target, event.clientX, event.clientY),
    true);
  addEventListener("focusin", ({ target }) => {
    if (!(target instanceof Element) || !target.matches(":focus-visible")) return;
    const { left, bottom } = target.getBoundingClientRect();
    showTipOf(target, left - GAP, bottom - GAP / 2);
    target.setAttribute("aria-describedby", box.id);
  });
  addEventListener("focusout", hideTip);
  addEventListener("wheel", hideTip, { passive: true });
  document.documentElement.addEventListener("pointerleave", hideTip);
  addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());
}

/** @param {Content} title @param {Content[]} lines */
export const tipText = (title, ...lines) =>
  [h("strong", {}, title), lines.map((line) => line && h("div", {}, line))];

/** @param {Column} column */
export const columnTip = ({ title, description, formula }) =>
  description || formula
    ? tipText(title, description, formula && h("code", {}, `= ${formula}`))
    : null;
