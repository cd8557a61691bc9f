// The flame graph, with the outermost frame at the top. Each frame is a link that zooms in on it.
import { h, note, percent } from "page/dom.js";
import { fileName, seconds, share } from "page/format.js";
import { linkHere, parameter } from "page/route.js";
import { paint } from "page/widgets/bars.js";
import { functionLink, labelColour, placeOf } from "page/widgets/links.js";
import { tipText } from "page/widgets/tip.js";

/** @typedef {import("page/model/stacks.js").Call} Call */
/** @typedef {import("page/model/stacks.js").Flow} Flow */

const NARROWEST = 0.0015;
const DEPTH_MOST = 80;

/** The calls from the root to the one that the address names. @param {Call} root */
function zoomedPath(root) {
  const path = [root];
  for (const id of parameter("path")?.split(",") ?? []) {
    const next = path[path.length - 1].children().find((call) => `${call.function}` === id);
    if (!next) break;
    path.push(next);
  }
  return path;
}

/** @param {Flow} flow @param {Call} call */
function frameTip({ code, whole, measure }, call) {
  if (call.function < 0) return tipText(`All ${measure.title}`, seconds(whole));
  const { file, line } = placeOf(code, call.function, call.node);
  const { name, module, label } = code.functions[call.function];
  return tipText(name, !label && (file < 0 ? module : `${fileName(code.files[file].path)}:${line}`),
    `total ${seconds(call.total)}, ${share(call.total / whole)}`, `self ${seconds(call.self)}`);
}

/** @param {CodeFunction | undefined} own */
function frameStyle(own) {
  if (!own) return { class: "frame root" };
  if (own.label) return { class: "frame label", "data-colour": labelColour(own) };
  return { class: `frame ${own.body ? "body" : `tone-${own.owner % 3}`}` };
}

/** Up and down follow calls; left and right stay on a level. @param {KeyboardEvent} event */
function navigate(event) {
  const from = event.target;
  if (!(from instanceof HTMLElement) || !event.key.startsWith("Arrow") || event.altKey) return;
  event.preventDefault();
  const depth = Number(from.dataset.depth) + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0);
  const level = /** @type {HTMLElement[]} */
    ([...(from.parentElement?.querySelectorAll(`[data-depth="${depth}"]`) ?? [])]);
  const next = level.includes(from)
    ? level[level.indexOf(from) + (event.key === "ArrowRight" ? 1 : -1)]
    : level.findLast((frame) => frame.offsetLeft <= from.offsetLeft);
  next?.focus();
}

/** A body stands under its function, so its directive is enough.
 * @param {Code} code @param {CodeFunction | undefined} own */
const frameName = ({ functions }, own) =>
  (own?.body ? own.name.replace(`${functions[own.owner].name} `, "") : own?.name ?? "all");

/** @param {Flow} flow @param {Call} root @param {boolean[] | null} matches By function. */
export function flameGraph(flow, root, matches) {
  const { code } = flow;
  const path = zoomedPath(root);
  const zoomed = path[path.length - 1];
  /** @type {HTMLElement[]} */
  const frames = [];
  let deepest = 0;

  /** @param {Call} call @param {number[]} ids @param {number} left */
  function add(call, ids, left) {
    const depth = ids.length;
    const above = depth < path.length - 1;
    const width = above ? 1 : call.total / zoomed.total;
    const own = code.functions[call.function];
    deepest = Math.max(deepest, depth);
    frames.push(h("a", { ...frameStyle(own), ...linkHere({ path: ids.join(",") || null }),
      style: `left: ${percent(left)}; width: ${percent(width)}; --depth: ${depth}; ` +
        (own?.label ? paint(labelColour(own)) : ""),
      "data-depth": depth, "data-value": call.total, "data-above": above, "data-focus": `frame ${ids}`,
      "data-match": matches && `${Boolean(matches[call.function])}`,
      tabindex: call === zoomed ? 0 : -1, tip: () => frameTip(flow, call) },
    h("div", {}, h("span", {}, frameName(code, own)), h("small", {}, seconds(call.total)))));
    if (depth - path.length >= DEPTH_MOST) return;
    for (const child of above ? [path[depth + 1]] : call.children()) {
      if (child.total < NARROWEST * zoomed.total) break;
      add(child, [...ids, child.function], left);
      left += child.total / zoomed.total;
    }
  }

  add(root, [], 0);
  return [
    h("div", { class: "flame", "data-by": flow.measure.name, style: `--depth: ${deepest + 1}`,
      onkeydown: navigate }, frames),
    zoomed === root
      ? note("Click a frame to zoom in on it and to reach its source.")
      : h("p", { class: "lead zoomed" }, "Zoomed in on ", functionLink(code, zoomed.function, zoomed.node)),
  ];
}
