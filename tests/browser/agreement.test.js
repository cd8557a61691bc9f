// A property test: under random filters, ranges, ranks and groupings, the page, the text and the JSON
// give the same figures, and each group is the sum of its parts.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { startReading } from "./reader.js";
import { ROOT, workplace } from "./support.js";

const SEED = Number(process.env.TEST_SEED ?? 1);
const [PAGES, RANGES_A_PAGE] = [5, 3];
const LEVELS = ["region", "caller", "thread", "rank", "function", "duration"];
const COUNTS = ["instances", "acquisitions", "count"];
const PARTS = ["computing", "kernel", "blocked"].map((part) => `work_parts.${part}`);
const SECONDS_IN = { s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9 };

const work = workplace();
work.compile("gcc", join(ROOT, "tests/stored/example.c"), "example", `-I${ROOT}/include`);
work.record("one", 2, ["./example"], ["--rate", 1000]);
work.record("script", 2, ["sh", "-c", "./example; sleep 0.1; ./example; true"]);
for (const rank of [0, 1])
  work.record("ranks", 2, ["./example"], [], { OMPI_COMM_WORLD_RANK: rank, OMPI_COMM_WORLD_SIZE: 2 });
const { page, visit, valueAt } = await startReading();

function randomFrom(seed) {
  let state = seed;
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  return { next, pick: (items) => items[Math.floor(next() * items.length)] };
}

function randomFilter({ next, pick }, { regions, ranks }) {
  const choices = [
    ["--region", () => [pick(regions).function, pick(["serial", pick(regions).function])].join(",")],
    ["--state", () => pick(["work", "wait", "imbalance,overhead", "work,lock"])],
    ["--thread", () => pick(["0", "1", "0-1"])],
    ["--focus", () => pick(["refine", "relax", "tally|search"])],
    ["--ignore", () => pick(["compute", "prepare"])],
    ...(ranks.length > 1 ? [["--rank", () => pick(["0", "1"])]] : []),
  ];
  return choices.flatMap(([option, value]) => (next() < 0.3 ? [option, value()] : []));
}

/** The page holds its figures as single floats, so differences of large sums lose some digits. */
function agrees(actual, expected, what, slack = 1e-5) {
  assert.ok(Math.abs((actual ?? 0) - (expected ?? 0)) <= slack + 1e-3 * Math.abs(expected ?? 0),
    `${what}: ${actual} for ${expected}`);
}

/** All that the page's model gives for its address, with every group of the grid opened. */
const readPage = (order) => page.evaluate(async (levels) => {
  const [{ readRun }, { sliceOf }, { groupsOf }, figures] = await Promise.all(
    ["report", "model/slice", "model/groups", "model/figures"]
      .map((name) => import(`page/${name}.js`)));
  const slice = sliceOf(await readRun(0));
  const opened = (groups, above) => groups.flatMap(({ label, values, children }) =>
    [{ path: [...above, label], time_s: values.time_s }, ...opened(children?.() ?? [], [...above, label])]);
  const valuesOf = ({ rows }) => rows.map(({ values }) => values);
  return { groups: opened(groupsOf(slice, levels), []), regions: valuesOf(figures.regionsTable(slice)),
    locks: valuesOf(figures.callsTable(slice, "locks")), tasks: valuesOf(figures.callsTable(slice, "tasks")) };
}, order);

/** A row that one side lacks has no time. */
function checkRows(shown, expected, keyOf, columns, what) {
  for (const key of new Set([...shown, ...expected].map(keyOf)))
    for (const column of columns) {
      const [actual, wanted] = [shown, expected].map((rows) => rows.find((row) => keyOf(row) === key));
      // JSON rounds counts to whole numbers.
      const tolerance = COUNTS.includes(column) ? 0.5 : 1e-5;
      agrees(actual?.[column], wanted?.[column], `${what}, ${key}, ${column}`, tolerance);
    }
}

function checkPartsSum(groups, depths, what) {
  for (const { path, time_s } of groups.filter((group) => group.path.length < depths)) {
    const parts = groups.filter((part) =>
      part.path.length === path.length + 1 && path.every((label, at) => part.path[at] === label));
    agrees(parts.reduce((sum, part) => sum + part.time_s, 0), time_s, `${what}, the parts of ${path}`);
  }
}

/** Text rounds to three digits. */
function checkText(text, groups, what) {
  const times = text.split("\n").flatMap((line) => {
    const [, number, unit] = line.match(/\S {2,}~?([\d.]+) (s|ms|µs|ns) /) ?? [];
    return unit ? [number * SECONDS_IN[unit]] : [];
  });
  const expected = groups.filter(({ time_s }) => time_s >= 1e-6);
  assert.equal(times.filter((time) => time >= 1e-6).length, expected.length, `${what}:\n${text}`);
  times.filter((time) => time >= 1e-6).forEach((time, at) =>
    assert.ok(Math.abs(time / expected[at].time_s - 1) < 0.006, `${what}: ${time} in the text`));
}

async function checkView(profile, options, order) {
  const what = `${profile} ${options.join(" ")} by ${order}`;
  const view = (...words) => work.ompscope(...words, profile, ...options);
  const tables = (...words) => JSON.parse(view(...words, "--format", "json"));
  const json = JSON.parse(view("export", "json", "--frames", "user"));
  const ofRegions = json.parallel_s > 0 ? ["potential_gain_s", "useful_share"] : [];
  for (const key of ["elapsed_s", "serial_s", "parallel_s", ...ofRegions])
    agrees(await valueAt(`.tiles [data-key="${key}"]`), json[key], `${what}, ${key}`);

  const shown = await readPage(order);
  const byName = ({ name, level, kind }) => `${name} ${level ?? kind}`;
  checkRows(shown.regions, tables("regions").regions.rows, byName,
    ["elapsed_s", "potential_gain_s", "instances", "run_share"], what);
  const withParts = (row) => ({ ...row,
    ...Object.fromEntries(PARTS.map((key) => [key, row.work_parts[key.split(".")[1]]])) });
  checkRows(shown.regions, tables("regions").regions.rows.map(withParts), byName, PARTS, what);
  // A lock that only samples show has no facts for the page to narrow.
  const timed = (locks) => locks.filter(({ kind }) => kind !== "library");
  checkRows(timed(shown.locks), timed(json.locks), byName, ["acquisitions", "wait_s", "hold_s"], what);
  checkRows(shown.tasks, json.tasks, byName, ["count", "work_s", "tasking_s"], what);

  const groups = tables("regions", "--group", order.join(",")).groups.rows.map((row) =>
    ({ path: order.slice(0, row.depth + 1).map((level) => row[level]), time_s: row.time_s }));
  checkRows(shown.groups, groups, ({ path }) => path.join(" / "), ["time_s"], what);
  checkPartsSum(groups, order.length, what);
  agrees(groups.reduce((sum, { path, time_s }) => sum + (path.length === 1 ? time_s : 0), 0),
    json.threads.reduce((sum, { lifetime_s }) => sum + lifetime_s, 0), `${what}, all threads`);
  checkText(view("regions", "--group", order.join(","), "--all"), groups, what);
}

for (const [at, profile] of ["one.ompscope", "script.ompscope", "ranks.ompscope"].entries())
  test(`the page, the text and the JSON agree on ${profile} (seed ${SEED})`, async () => {
    const random = randomFrom(SEED * 7919 + at);
    const whole = work.json("export", "json", profile);
    for (let turn = 0; turn < PAGES; turn++) {
      const filter = randomFilter(random, whole);
      const file = work.html(`page-${at}-${turn}`, profile, ...filter);
      for (let range = 0; range < RANGES_A_PAGE; range++) {
        const [from, to] = [0.7 * random.next(), 0.3 * random.next() + 0.05]
          .map((share, end, both) => ((share + (end ? both[0] : 0)) * whole.elapsed_s).toFixed(4));
        const choice = range ? { from, to } : {};
        if (whole.ranks.length > 1 && !filter.includes("--rank") && (turn + range) % 2)
          choice.rank = random.pick(["0", "1"]);
        // A chosen rank keeps the duration classes of the whole job, where --rank has its own.
        const order = LEVELS.filter((level) => !choice.rank || level !== "duration")
          .map((level) => [random.next(), level]).sort().slice(0, 3).map(([, level]) => level);
        await visit(file, `summary?${new URLSearchParams(choice)}`);
        const options = Object.entries(choice).flatMap(([name, value]) => [`--${name}`, value]);
        await checkView(profile, [...filter, ...options], order);
      }
    }
  });
