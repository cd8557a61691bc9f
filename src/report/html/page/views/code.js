// The call tree by one measure: as a flame graph, top-down or bottom-up.
import { card, empty, fill, h } from "page/dom.js";
import { seconds, sentence } from "page/format.js";
import { bottomUp, chosenMeasure, flowOf, topDown } from "page/model/stacks.js";
import { parameter, remember } from "page/route.js";
import { flameGraph } from "page/views/flame.js";
import { meter } from "page/widgets/bars.js";
import { switcher, toolbar } from "page/widgets/controls.js";
import { functionLink, labelColour } from "page/widgets/links.js";
import { BAR } from "page/widgets/table.js";
import { treeTable } from "page/widgets/tree_table.js";

/** @typedef {import("page/model/stacks.js").Call} Call */
/** @typedef {import("page/model/stacks.js").Flow} Flow */
/** @typedef {import("page/widgets/tree_table.js").TreeRow} TreeRow */

// Top-down, the calls with this share start out open.
const HOT_SHARE = 0.1;
const OPEN_DEPTH_MOST = 12;

/** @type {[string, string][]} */
const SHAPES = [["flame", "Flame graph"], ["top-down", "Top-down"], ["bottom-up", "Bottom-up"]];

/** @type {Record<string, {meaning: string, colour: string}>} */
export const MEASURES = {
  cpu: { colour: "work", meaning: "Time on a CPU, spinning included." },
  wall: { colour: "work", meaning: "Time on a CPU, preempted or blocked." },
  "idle-blame": { colour: "imbalance",
    meaning: "Other threads’ waiting, charged to the code that ran meanwhile." },
  "lock-blame": { colour: "lock", meaning: "Waiting for locks, charged to the code that held them." },
};

/** @param {Code} code @param {Measure} chosen */
export const measureSwitcher = ({ measures }, chosen) =>
  switcher("by", measures.map(({ name, title }) => [name, name === "wall" ? "Wall time" : sentence(title)]),
    chosen.name);

/** @param {Flow} flow @param {"self" | "total"} lead */
export const callColumns = ({ measure }, lead) => [
  { key: "name", title: "Function", unit: "TEXT" },
  { key: lead, title: lead, unit: "SECONDS", description: lead === "self"
    ? `${measure.title} in its own code; for a caller, the part that came through it`
    : `${measure.title} with what it calls` },
  { key: "share", title: "%", unit: "SHARE", description: `of all ${measure.title}` },
  ...(lead === "self"
    ? [{ key: "margin", title: "margin", unit: "SHARE_MARGIN",
      description: "at 95%, in points, from the number of samples" }]
    : []),
  BAR,
  lead === "self"
    ? { key: "total", title: "total", unit: "SECONDS", description: "with what it calls" }
    : { key: "self", title: "self", unit: "SECONDS", description: "in its own code" },
];

/** @param {Flow} flow @param {Call} call @param {"self" | "total"} lead @returns {TreeRow} */
export function callRow(flow, call, lead, depth = 0) {
  const { code, whole, measure } = flow;
  const own = code.functions[call.function];
  const share = call[lead] / whole;
  return { id: `${call.function}`,
    values: { name: own.name, self: call.self, total: call.total || undefined, share,
      margin: call.margin ? call.margin / whole : undefined },
    cells: () => ({ name: functionLink(code, call.function, call.node),
      bar: meter(share, own.label ? labelColour(own) : MEASURES[measure.name].colour) }),
    open: lead === "total" && share >= HOT_SHARE && depth < OPEN_DEPTH_MOST,
    children: call.leaf
      ? undefined
      : () => call.children().map((child) => callRow(flow, child, lead, depth + 1)) };
}

/** @param {Flow} flow @param {Call[]} calls @param {"self" | "total"} lead */
const callTable = (flow, calls, lead) => treeTable({ name: "calls", columns: callColumns(flow, lead),
  rows: calls.map((call) => callRow(flow, call, lead)) });

/** Gives what draws the tree for a search. @param {Flow} flow @param {string} shape
 * @returns {(matches: boolean[] | null) => Content} */
function drawerFor(flow, shape) {
  if (shape === "bottom-up") {
    const calls = bottomUp(flow);
    return (matches) =>
      callTable(flow, calls.filter((call) => matches?.[call.function] ?? true), "self");
  }
  const root = topDown(flow);
  if (shape === "top-down") return () => callTable(flow, root.children(), "total");
  return (matches) => flameGraph(flow, root, matches);
}

/** @param {Flow} flow @param {string} shape */
function searchable(flow, shape) {
  const drawTree = drawerFor(flow, shape);
  const body = h("div");
  const input = h("input", { type: "search", placeholder: "Find a function", hidden: shape === "top-down",
    "aria-label": "Find a function", value: parameter("find") });
  function draw() {
    const text = input.value.trim().toLowerCase();
    const { functions } = flow.code;
    fill(body, drawTree(text
      ? functions.map(({ owner }) => functions[owner].name.toLowerCase().includes(text))
      : null));
  }
  input.addEventListener("input", () => {
    remember({ find: input.value || null });
    draw();
  });
  draw();
  return { input, body };
}

/** @param {Slice} slice */
export function codeView(slice) {
  const measure = chosenMeasure(slice.run);
  const flow = flowOf(slice, measure);
  const [shape] = SHAPES.find(([key]) => key === parameter("shape")) ?? SHAPES[0];
  const { input, body } = flow.whole > 0 ? searchable(flow, shape) : { input: null, body: null };
  const { meaning } = MEASURES[measure.name];
  return card(null, null,
    toolbar(switcher("shape", SHAPES, shape), measureSwitcher(flow.code, measure), input),
    body
      ? [h("p", { class: "lead" }, h("b", {}, `${seconds(flow.whole)} of ${measure.title}. `), meaning),
        body]
      : empty(measure.measured ? `No ${measure.title}` : `This profile cannot tell ${measure.title}`,
        meaning));
}
