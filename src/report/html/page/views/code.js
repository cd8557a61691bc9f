// The call tree by one measure: as a flame graph, top-down or bottom-up.
import { card, empty, fill, h } from "page/dom.js";
import { fileName, seconds, sentence, share } from "page/format.js";
import { whyEmpty } from "page/model/slice.js";
import { bottomUp, chosenMeasure, flowOf, matchedTotals, topDown, totalsBy } from "page/model/stacks.js";
import { largest, sum } from "page/numbers.js";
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
const SEARCH_DEPTH_MOST = 60;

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
  const part = call[lead] / whole;
  return { id: `${call.function}`,
    values: { name: own.name, self: call.self, total: call.total || undefined, share: part,
      margin: call.margin ? call.margin / whole : undefined },
    cells: () => ({ name: functionLink(code, call.function, call.node),
      bar: meter(part, own.label ? labelColour(own) : MEASURES[measure.name].colour) }),
    open: lead === "total" && part >= HOT_SHARE && depth < OPEN_DEPTH_MOST,
    children: call.leaf
      ? undefined
      : () => call.children().map((child) => callRow(flow, child, lead, depth + 1)) };
}

/** Each word must be in a function's name. One with a dot or a colon may also be in a place that the
 * function is shown with. Gives a truth value by function. @param {Code} code @param {string} text */
function search({ functions, nodes, files }, text) {
  const names = files.map(({ path }) => fileName(path).toLowerCase());
  const byWord = text.toLowerCase().split(/\s+/).map((word) => {
    const found = functions.map(({ name, owner }) =>
      // A body's name has a file's in it, which a plain word does not mean.
      (/[.:[]|^(parallel|task)$/.test(word) ? name : functions[owner].name).toLowerCase().includes(word));
    if (!/[.:]/.test(word)) return found;
    const isThere = (/** @type {number} */ file, /** @type {number} */ line) =>
      file >= 0 && `${names[file]}:${line}`.includes(word);
    functions.forEach(({ file, line, module }, id) =>
      (found[id] ||= file < 0 ? module.toLowerCase().includes(word) : isThere(file, line)));
    nodes.function.forEach((id, node) => (found[id] ||= isThere(nodes.file[node], nodes.line[node])));
    return found;
  });
  return functions.map((_, id) => byWord.every((found) => found[id]));
}

/** The calls that lead to a match, with the heavier ways open.
 * @param {Flow} flow @param {Call} root @param {boolean[]} matches */
function waysToMatches(flow, root, matches) {
  const matched = matchedTotals(flow, matches);
  const weigh = (/** @type {Call} */ { members = [] }) => sum(members.map((node) => matched[node]));
  const all = sum(root.children().map(weigh));
  /** @param {Call[]} calls @param {number} depth @returns {TreeRow[]} */
  function rowsOf(calls, depth) {
    const most = largest(calls.map(weigh));
    return calls.filter((call) => weigh(call) > 0).map((call) => (matches[call.function]
      ? { ...callRow(flow, call, "total", OPEN_DEPTH_MOST), class: "match" }
      : { ...callRow(flow, call, "total"), children: () => rowsOf(call.children(), depth + 1),
        open: weigh(call) >= Math.min(most, HOT_SHARE * all) && depth < SEARCH_DEPTH_MOST }));
  }
  return rowsOf(root.children(), 0);
}

/** Gives what draws the tree for a search. @param {Flow} flow @param {string} shape
 * @returns {(matches: boolean[] | null, text: string) => Content} */
function drawerFor(flow, shape) {
  /** @param {"self" | "total"} lead @param {TreeRow[]} rows @param {string} about */
  const table = (lead, rows, about) => rows.length > 0 &&
    treeTable({ name: "calls", about: `${lead} ${about}`, columns: callColumns(flow, lead), rows });
  if (shape === "bottom-up") {
    const calls = bottomUp(flow);
    return (matches) => {
      const owners =
        new Set(flow.code.functions.filter((_, id) => matches?.[id] ?? true).map(({ owner }) => owner));
      return table("self",
        calls.filter((call) => owners.has(call.function)).map((call) => callRow(flow, call, "self")), "");
    };
  }
  const root = topDown(flow);
  if (shape === "flame") return (matches) => flameGraph(flow, root, matches);
  return (matches, text) => table("total", matches
    ? waysToMatches(flow, root, matches)
    : root.children().map((call) => callRow(flow, call, "total")), text);
}

/** @param {Flow} flow @param {boolean[]} matches */
function matchNote(flow, matches) {
  const { nodes } = flow.code;
  const total = totalsBy(flow, (node) => (matches[nodes.function[node]] ? 0 : -1)).get(0)?.total ?? 0;
  return h("p", { class: "lead matched", "data-value": total, role: "status" }, total
    ? `Stacks that match hold ${seconds(total)}, ${share(total / flow.whole)} of all.`
    : `No function with any ${flow.measure.title} matches.`);
}

/** @param {Flow} flow @param {string} shape */
function searchable(flow, shape) {
  const drawTree = drawerFor(flow, shape);
  const body = h("div");
  const input = h("input", { type: "search", placeholder: "Find a function or file:line",
    "aria-label": "Find a function", "data-focus": "find", value: parameter("find") });
  function draw() {
    const text = input.value.trim();
    const matches = text ? search(flow.code, text) : null;
    fill(body, matches && matchNote(flow, matches), drawTree(matches, text));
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
        `${meaning} ${measure.measured ? whyEmpty(slice, "") : ""}`));
}
