// Sums over the call tree: top-down, bottom-up and by line. Recursion counts once a sample.
import { weightsIn } from "page/model/slice.js";
import { entry, sum } from "page/numbers.js";
import { parameter } from "page/route.js";

/** @typedef {{code: Code, measure: Measure, self: Float64Array, variance: Float64Array,
 *   total: Float64Array, whole: number}} Flow */
/** @typedef {{function: number, self: number, total: number, children: () => Call[],
 *   leaf: boolean, margin?: number, node?: number, members?: number[]}} Call */

/** The measure that the address names. @param {Run} run */
export const chosenMeasure = ({ code }) =>
  code.measures.find(({ name }) => name === parameter("by")) ?? code.measures[0];

/** What each node of the tree weighs. @param {Slice} slice @param {Measure} measure
 * @returns {Flow} */
export function flowOf(slice, measure) {
  const { code } = slice.run;
  const { caller } = code.nodes;
  const [self, variance] = [0, 1].map(() => new Float64Array(caller.length));
  weightsIn(slice, measure).forEach((value, row) => {
    const [node, sample] = [measure.node[row], measure.sample[row]];
    self[node] += value;
    if (sample >= 0)
      variance[node] += (value * measure.value[row]) / Math.max(code.samples.count[sample], 1);
  });
  const total = self.slice();
  for (let node = caller.length - 1; node >= 0; node--)
    if (caller[node] >= 0) total[caller[node]] += total[node];
  return { code, measure, self, variance, total, whole: sum(self) };
}

/**
 * Self and total by a key of the nodes; a negative key leaves a node out.
 * @param {Flow} flow @param {(node: number) => number} keyOf
 */
export function totalsBy({ code, self, total, variance }, keyOf) {
  const { caller } = code.nodes;
  const firstCallee = new Int32Array(caller.length + 1).fill(-1);
  const sibling = new Int32Array(caller.length);
  caller.forEach((above, node) => {
    if (!(total[node] > 0)) return;
    sibling[node] = firstCallee[above + 1];
    firstCallee[above + 1] = node;
  });
  /** @type {Map<number, {self: number, total: number, variance: number, open: number}>} */
  const rows = new Map();
  const rowOf = (/** @type {number} */ node) =>
    entry(rows, Math.max(keyOf(node), -1), () => ({ self: 0, total: 0, variance: 0, open: 0 }));
  for (let node = firstCallee[0]; node >= 0; ) {
    const row = rowOf(node);
    row.self += self[node];
    row.variance += variance[node];
    if (row.open++ === 0) row.total += total[node];
    let next = firstCallee[node + 1];
    for (; next < 0 && node >= 0; node = caller[node]) {
      rowOf(node).open--;
      next = sibling[node];
    }
    node = next;
  }
  rows.delete(-1);
  return rows;
}

/** @param {Call} a @param {Call} b */
const heavierFirst = (a, b) => b.total - a.total;

/** The tree from the outermost frames, with a function's lines joined. A construct's body always
 * stands under its function, so that the function's total is the one that `top` gives.
 * @param {Flow} flow @returns {Call} */
export function topDown({ code: { nodes, functions }, self, total, whole }) {
  /** @type {Map<number, number[]>} */
  const callees = new Map();
  nodes.caller.forEach((caller, node) => total[node] > 0 && entry(callees, caller, () => []).push(node));
  /** `members` are the function's frames, and its bodies that ran without such a frame above them.
   * @param {number} id @param {number[]} members @returns {Call} */
  function join(id, members) {
    const isOwn = (/** @type {number} */ node) => id < 0 || nodes.function[node] === id;
    const below = members.flatMap((node) => (isOwn(node) ? callees.get(node) ?? [] : node));
    /** @type {Call[] | undefined} */
    let children;
    return { function: id, leaf: !below.length, members,
      self: sum(members.filter(isOwn).map((node) => self[node] ?? 0)),
      total: id < 0 ? whole : sum(members.map((node) => total[node])),
      node: members.reduce((a, b) => (total[b] > total[a] ? b : a)),
      children: () => (children ??= joinAll(below, functions[id]?.owner)) };
  }
  /** @param {number[]} siblings @param {number | undefined} above The source function that they are under. */
  function joinAll(siblings, above) {
    /** @type {Map<number, number[]>} */
    const byFunction = new Map();
    for (const node of siblings) {
      const { owner } = functions[nodes.function[node]];
      entry(byFunction, owner === above ? nodes.function[node] : owner, () => []).push(node);
    }
    return [...byFunction].map(([id, same]) => join(id, same)).sort(heavierFirst);
  }
  return join(-1, [-1]);
}

/** By node: how much of its total has a matching function at or below it.
 * @param {Flow} flow @param {boolean[]} matches By function. */
export function matchedTotals({ code: { nodes }, total }, matches) {
  const matched = new Float64Array(total.length);
  for (let node = total.length - 1; node >= 0; node--) {
    if (matches[nodes.function[node]]) matched[node] = total[node];
    if (nodes.caller[node] >= 0) matched[nodes.caller[node]] += matched[node];
  }
  return matched;
}

/** @typedef {{node: number, value: number}} Cursor A stack's weight, at one of its frames. */

/** @param {Code} code @param {Cursor[]} cursors */
function byOwner({ nodes, functions }, cursors) {
  /** @type {Map<number, Cursor[]>} */
  const groups = new Map();
  for (const cursor of cursors)
    entry(groups, functions[nodes.function[cursor.node]].owner, () => []).push(cursor);
  return groups;
}

/** The frame that called a node's. A body stands for the function that opened it, as in
 * analysis/code/paths.h. @param {Code} code @param {number} node */
function outward({ nodes, functions }, node) {
  const at = (/** @type {number} */ id) => functions[nodes.function[id]];
  while (at(node).body && at(nodes.caller[node])?.owner === at(node).owner) node = nodes.caller[node];
  return nodes.caller[node];
}

/** @param {Code} code @param {number} id @param {Cursor[]} cursors @returns {Call} */
function callersOf(code, id, cursors) {
  const further = () => cursors.map(({ node, value }) => ({ node: outward(code, node), value }))
    .filter(({ node }) => node >= 0);
  return { function: id, self: sum(cursors.map(({ value }) => value)), total: NaN,
    leaf: cursors.every(({ node }) => outward(code, node) < 0),
    node: cursors.length ? cursors.reduce((a, b) => (b.value > a.value ? b : a)).node : undefined,
    children: () => [...byOwner(code, further())]
      .map(([caller, own]) => callersOf(code, caller, own)).sort((a, b) => b.self - a.self) };
}

/** Each function, and under it the callers that its own time came through.
 * @param {Flow} flow @returns {Call[]} */
export function bottomUp(flow) {
  const { code, whole } = flow;
  const leaves = byOwner(code,
    Array.from(flow.self, (value, node) => ({ node, value })).filter(({ value }) => value > 0));
  const allVariance = sum(flow.variance);
  const totals = totalsBy(flow, (node) => code.functions[code.nodes.function[node]].owner);
  return [...totals].map(([id, { self, total, variance }]) => {
    const share = self / whole;
    const spread = (1 - share) ** 2 * variance + share ** 2 * Math.max(allVariance - variance, 0);
    return { ...callersOf(code, id, leaves.get(id) ?? []), total,
      margin: code.sigmas * Math.sqrt(spread) };
  }).sort((a, b) => b.self - a.self || heavierFirst(a, b));
}
