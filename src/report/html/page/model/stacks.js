// Sums over the call tree: top-down, bottom-up and by line. Recursion counts once a sample.
import { weightsIn } from "page/model/slice.js";
import { entry, sum } from "page/numbers.js";
import { parameter } from "page/route.js";

/** @typedef {{code: Code, measure: Measure, self: Float64Array, variance: Float64Array,
 *   total: Float64Array, whole: number}} Flow */
/** @typedef {{function: number, self: number, total: number, children: () => Call[],
 *   leaf: boolean, margin?: number, node?: number}} Call */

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

/** The tree from the outermost frames, with a function's lines joined.
 * @param {Flow} flow @returns {Call} */
export function topDown({ code, self, total, whole }) {
  const { outward } = code.nodes;
  const reached = self.slice();
  /** @type {Map<number, number[]>} */
  const callees = new Map();
  for (let node = outward.length - 1; node >= 0; node--) {
    if (!(reached[node] > 0)) continue;
    if (outward[node] >= 0) reached[outward[node]] += reached[node];
    entry(callees, outward[node], () => []).push(node);
  }
  /** @param {number} id @param {number[]} nodes @returns {Call} */
  function join(id, nodes) {
    const below = nodes.flatMap((node) => callees.get(node) ?? []);
    /** @type {Call[] | undefined} */
    let children;
    return { function: id, leaf: !below.length,
      self: sum(nodes.map((node) => self[node] ?? 0)),
      total: id < 0 ? whole : sum(nodes.map((node) => reached[node])),
      node: nodes.reduce((a, b) => (total[b] > total[a] ? b : a)),
      children: () => (children ??= joinAll(below)) };
  }
  /** @param {number[]} nodes */
  function joinAll(nodes) {
    /** @type {Map<number, number[]>} */
    const byFunction = new Map();
    for (const node of nodes) entry(byFunction, code.nodes.function[node], () => []).push(node);
    return [...byFunction].map(([id, same]) => join(id, same)).sort(heavierFirst);
  }
  return join(-1, [-1]);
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

/** @param {Code} code @param {number} id @param {Cursor[]} cursors @returns {Call} */
function callersOf(code, id, cursors) {
  const { outward } = code.nodes;
  const further = () => cursors.filter(({ node }) => outward[node] >= 0)
    .map(({ node, value }) => ({ node: outward[node], value }));
  return { function: id, self: sum(cursors.map(({ value }) => value)), total: NaN,
    leaf: cursors.every(({ node }) => outward[node] < 0),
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
