// Clicks through every view of fresh profiles, and holds the figures against the terminal's. No test
// here expects a figure of its own, so none depends on how quiet the machine was.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { near, startReading } from "./reader.js";
import { ROOT, settled, workplace } from "./support.js";

const MARKUP = "</script><img src=x onerror=alert(1)>\"'&amp;";
const FOLDER = "<i>\"dir\" & '<";
const work = workplace();

function recordTour() {
  mkdirSync(join(work.folder, FOLDER));
  const source = `${FOLDER}/tour.cpp`;
  writeFileSync(join(work.folder, source), readFileSync(join(ROOT, "tests/browser/tour.cpp")));
  writeFileSync(join(work.folder, "plain.c"),
    "#include <time.h>\nvoid renamed(void) {\n" +
    "for (clock_t end = clock() + 50000; clock() < end;) for (volatile int i = 0; i < 99999; i++) {} }\n" +
    "__attribute__((weak)) int main(void) { renamed(); }\n");
  work.run("gcc", ["-O1", "-c", "plain.c"]);
  work.run("gcc", ["plain.o", "-o", "serial"]);
  work.compile("g++", source, "tour", "plain.o", `-I${ROOT}/include`, "-fno-optimize-sibling-calls");
  work.run("objcopy", ["--redefine-sym", `renamed=${MARKUP}`, "tour"]);
  work.record("one", 1, ["./tour"]);
  work.record("two", 2, ["./tour", MARKUP], ["--rate", 1000, "--span"]);
}

recordTour();
const truth = work.json("export", "json", "two.ompscope", "--frames", "user");
const tour = work.html("tour", "one.ompscope", "two.ompscope");
for (const rank of [0, 1])
  work.record("ranks", 2, ["./tour"], [], { OMPI_COMM_WORLD_RANK: rank, OMPI_COMM_WORLD_SIZE: 2 });
const ranks = work.html("ranks");
const { page, visit, click, tab, parameter, valuesAt, valueAt, rowsOf, checkRows, targetLine } =
  await startReading();

async function checkSummary(json) {
  await tab("Summary");
  for (const key of ["elapsed_s", "serial_s", "parallel_s", "potential_gain_s", "useful_share"])
    near(await valueAt(`.tiles [data-key="${key}"]`), json[key], key);
  near(await valueAt('.where-time [data-name="computing"] b'),
    json.work_parts.computing * json.ranks.length, "computing");
  for (const key of ["cpu_usage", "concurrency"]) {
    const bars = await valuesAt(`[data-histogram="${key}"] .pillar`);
    json.histograms[key].forEach((time, threads) => near(bars[threads], time, `${key} ${threads}`));
  }
}

async function checkGroups(file, profile, order) {
  await visit(file, `grid?group=${order}`);
  const { rows } = work.json("regions", profile, "--group", order, "--format", "json").groups;
  await checkRows("grid", rows.filter(({ depth }) => depth === 0), { time_s: "time_s" },
    (row) => row[order.split(",")[0]]);
}

/** Walks the views that a range filters. */
async function checkFigures(json) {
  await checkSummary(json);
  const regionKeys = { elapsed_s: "elapsed_s", potential_gain_s: "potential_gain_s" };
  await checkRows("top regions", json.regions, regionKeys);
  await tab("Grid");
  await checkRows("grid", json.regions, regionKeys);
  await tab("Locks");
  await checkRows("locks", json.locks, { wait_s: "wait_s", hold_s: "hold_s" });
  await tab("Code");
  await click(page.getByRole("link", { name: "Bottom-up" }));
  await checkRows("calls", json.functions.filter(({ self_s }) => self_s > 0),
    { self: "self_s", total: "total_s" });
  await tab("Source");
  const lines = json.lines.filter(({ file, line }) => file.endsWith("tour.cpp") && line > 0);
  assert.ok(lines.length > 0);
  for (const { line, self_s, total_s } of lines) {
    const [total, self] = await valuesAt(`[data-line="${line}"] .amount`);
    near(self, self_s, `self of line ${line}`);
    near(total, total_s, `total of line ${line}`);
  }
}

test("the figures are those of export json", async () => {
  await visit(tour);
  assert.deepEqual(await valuesAt(".finding .gain b"), truth.findings.map(({ gain_s }) => gain_s));
  const elapsed = await page.textContent('.tiles [data-key="elapsed_s"]');
  assert.ok(work.ompscope("summary", "two.ompscope").includes(elapsed.replace("\u00a0", " ")));
  await checkFigures(truth);
  await tab("Tasks");
  await checkRows("tasks", truth.tasks, { count: "count", work_s: "work_s" });
  const spans = work.json("tasks", "two.ompscope", "--format", "json").span_parts.rows
    .filter(({ region }) => region.startsWith("spawn"));
  const region = truth.regions.findIndex(({ name }) => name === spans[0].region);
  assert.deepEqual((await rowsOf(`span ${region}`)).map(({ span_s }) => span_s),
    spans.map(({ span_s }) => span_s));
  await tab("Audit");
  (await rowsOf("sampling")).forEach((row, at) => near(row.cpu_s, truth.threads[at].cpu_s, "CPU time"));
});

test("a script's figures are those of the whole command, also in a range", async () => {
  work.compile("gcc", join(ROOT, "tests/programs/steps.c"), "steps");
  work.record("script", 2,
    ["sh", "-c", "./steps a serial 0.2; sleep 0.2; ./steps b region 0.2; ./steps c region 0.2; true"]);
  const file = work.html("script");
  for (const [from, to] of [[], [0.1, 0.3], [0.3, 0.7]]) {
    await visit(file, to ? `summary?from=${from}&to=${to}` : "summary");
    const json = work.json("export", "json", "script.ompscope", ...(to ? ["--from", from, "--to", to] : []));
    for (const key of ["elapsed_s", "serial_s", "parallel_s", ...(json.parallel_s ? ["useful_share"] : [])])
      near(await valueAt(`.tiles [data-key="${key}"]`), json[key], `${key} from ${from}`);
  }
});

test("a dragged range gives the figures of --from and --to, and the back button undoes it", async () => {
  await visit(tour, "timeline");
  const { x, y, width, height } = await page.locator(".surface").boundingBox();
  const [first, last] = await page.$eval(".phase", (phase) =>
    [phase.getBoundingClientRect().left, phase.getBoundingClientRect().right]);
  await page.mouse.move((first + last) / 2, y + height - 10);
  await page.mouse.down();
  await page.mouse.move(x + width + 2, y + height - 10);
  await page.mouse.up();
  await settled(page);
  const range = ["--from", parameter("from"), "--to", parameter("to")];
  await page.goBack();
  await settled(page);
  assert.equal(await page.locator(".banner.range").count(), 0);
  await page.goForward();
  await settled(page);
  await checkFigures(work.json("export", "json", "two.ompscope", "--frames", "user", ...range));
});

test("a click on a phase gives the figures of --phase, and the timeline has the summary's bar", async () => {
  await visit(tour, "timeline");
  const secondsOfBar = async () => Object.fromEntries(await page.locator(".stack.large + .legend li")
    .evaluateAll((items) => items.map((item) => [item.dataset.name, +item.querySelector("b").dataset.value])));
  const { work: whole, ...states } = await secondsOfBar();
  await tab("Summary");
  // The summary divides work into its parts, and takes machine wait out of the other states. A
  // legend leaves out the tiniest.
  const pieces = Object.entries(await secondsOfBar());
  const sumOf = (entries) => entries.reduce((total, [, value]) => total + value, 0);
  const parts = sumOf(pieces.filter(([name]) => name in truth.work_parts));
  const others = sumOf(Object.entries(states));
  assert.ok(Math.abs(parts - whole) < 0.01 * whole, `parts of ${parts} s, work of ${whole} s`);
  assert.ok(Math.abs(sumOf(pieces) - parts - others) < 0.01 * whole, JSON.stringify([pieces, states]));
  await tab("Timeline");
  await click(page.locator(".phase"));
  await checkSummary(work.json("export", "json", "two.ompscope", "--phase", "<b>steps</b>"));
});

test("the grid groups as the terminal does, with a helper thread apart and last", async () => {
  for (const order of ["thread,region", "function,thread", "duration", "region"])
    await checkGroups(tour, "two.ompscope", order);
  assert.equal((await rowsOf("grid")).at(-1).name, "[other threads]");
});

test("several ranks give the terminal's means and each rank's figures", async () => {
  const json = work.json("export", "json", "ranks.ompscope");
  const same = (...keys) => Object.fromEntries(keys.map((key) => [key, key]));
  await visit(ranks);
  await checkSummary(json);
  await checkRows("top regions", work.json("regions", "ranks.ompscope", "--format", "json").regions.rows,
    same("elapsed_s", "potential_gain_s"));
  await tab("Ranks");
  await checkRows("ranks", json.ranks, same("elapsed_s", "serial_s", "efficiency"), ({ rank }) => `${rank}`);
  await tab("Locks");
  await checkRows("locks", json.locks, same("acquisitions", "wait_s", "most_s"));
  await checkGroups(ranks, "ranks.ompscope", "rank,region");
  const [{ from_s: from, to_s: to }] =
    work.json("query", "SELECT * FROM phases", "ranks.ompscope", "--format", "json").query.rows;
  await visit(ranks, `timeline?from=${from}&to=${to}`);
  assert.deepEqual((await page.locator(".threads .label > :not(.outsider)").allTextContents())
    .map((label) => label.at(-1)), ["0", "0", "1", "1"]);
  await checkSummary(work.json("export", "json", "ranks.ompscope", "--from", from, "--to", to));
});

test("the slowest rank stands out, and a click on a rank gives the figures of --rank", async () => {
  const json = work.json("export", "json", "ranks.ompscope");
  const [slowest] = [...json.ranks].sort((a, b) => b.outside_mpi_s - a.outside_mpi_s);
  await visit(ranks, "ranks");
  await page.reload(); // The tabs forget what other tests did.
  await settled(page);
  const { pop } = work.json("ranks", "ranks.ompscope", "--format", "json");
  await checkRows("pop", pop.rows.filter(({ value }) => value !== null), { value: "value" });
  assert.deepEqual(await page.locator("tr.slowest a").allTextContents(), [`rank ${slowest.rank}`]);
  await click(page.locator('[data-table="ranks"]').getByRole("link", { name: "rank 1" }));
  assert.match(await page.textContent(".banner.range"), /^Rank 1 of 2/);
  await checkFigures(work.json("export", "json", "ranks.ompscope", "--frames", "user", "--rank", 1));
  await tab("Timeline");
  assert.equal(await page.locator(".threads .label > :not(.outsider)").count(), 2);
  await click(page.getByRole("link", { name: "Show all ranks" }));
  assert.equal(await page.locator(".threads .label > :not(.outsider)").count(), 4);
});

test("names, paths, arguments and source stay text", async () => {
  await visit(tour, "code?shape=bottom-up");
  const names = (await rowsOf("calls")).map(({ name }) => name);
  assert.ok(names.includes(MARKUP), `${names}`);
  assert.match(await page.textContent("main"), /Kernel<double, 9000>::spin/);
  assert.ok((await page.textContent("h1")).includes("</script><img src=x"));
  await tab("Source");
  assert.ok((await page.textContent("main")).includes('</script><script>alert("source")</script>'));
  await page.locator(".listings h3").first().hover();
  assert.ok((await page.textContent("#tip")).includes(FOLDER));
  await tab("Timeline");
  assert.equal(await page.textContent(".phase"), "<b>steps</b>");
  assert.equal(await page.locator("img").count(), 0);
});

test("several runs give scaling curves and a comparison", async () => {
  const one = work.json("export", "json", "one.ompscope");
  await visit(tour, "scaling");
  near((await rowsOf("scaling"))[1].speed_up, one.elapsed_s / truth.elapsed_s, "the speed-up");
  await tab("Compare");
  const [elapsed] = await rowsOf("run");
  near(elapsed.old_s, one.elapsed_s, "before");
  near(elapsed.new_s, truth.elapsed_s, "after");
  assert.match(await page.textContent("main"), /cannot be told from noise/);
  assert.equal(await page.locator("main .kind.noise, main .kind.more, main .kind.less").count(), 0);
  await page.getByLabel("Run", { exact: true }).selectOption("one");
  await settled(page);
  await tab("Summary");
  near(await valueAt('.tiles [data-key="elapsed_s"]'), one.elapsed_s, "the first run");
});

test("scaling has each region's own verdict and the command's tables, also under a filter", async () => {
  const { regions, functions } = work.json("scale", "--format", "json", "one.ompscope", "two.ompscope");
  const widest = regions.rows.filter(({ threads }) => threads === 2);
  await visit(work.html("filtered", "one.ompscope", "two.ompscope", "--state", "work"));
  await tab("Scaling");
  await checkRows("scaling regions", widest, { elapsed_s: "elapsed_s", speed_up: "speed_up" });
  assert.deepEqual((await rowsOf("inflation")).map(({ cpu_s }) => cpu_s),
    functions.rows.map(({ cpu_s }) => cpu_s));
  assert.match(await page.textContent("main"), functions.rows.length ? /on fewest/ : /No function’s CPU/);
  const best = regions.rows.find((row) => row.best && row.function === "lean");
  await click(page.locator('[data-table="scaling regions"]').getByRole("link", { name: "lean" }));
  assert.ok((await page.textContent(".lead")).startsWith(`The best count for ${best.name} is ${best.threads}`));
  await click(page.locator(".lead a"));
  assert.equal(await targetLine(), best.line);
});

test("a comparison's rows lead to their regions, states and functions", async () => {
  const follow = async (table, name) => {
    await visit(tour, "compare");
    await click(page.locator(`[data-table="${table}"] tbody`).getByRole("link", { name }).first());
  };
  await follow("regions", "queue");
  assert.match(await page.textContent("main option:checked"), /^queue/);
  await follow("states", "lock");
  assert.match((await rowsOf("grid"))[0].name, /^queue/);
  await follow("functions", "::spin");
  assert.match(await page.textContent('[data-table="source"] .target'), /void spin/);
});

test("folders of repeats are compared with the terminal's margins", async () => {
  for (const side of ["old", "new"])
    work.record(side, 1, ["./serial"], ["--repeat", 2]);
  const [expected] = work.json("diff", "old.ompscope", "new.ompscope", "--format", "json").run.rows;
  await visit(work.html("repeats", "old.ompscope", "new.ompscope"), "compare");
  const [elapsed] = await rowsOf("run");
  for (const key of ["old_s", "new_s", "margin_s"])
    near(elapsed[key], expected[key], key);
  assert.match(await page.textContent("main"), /means of 2 old runs and 2 new/);
});

test("every view of empty, serial and multi-rank profiles fits a dark, narrow screen", async () => {
  work.record("empty", 1, ["true"]);
  work.record("serial", 1, ["./serial"]);
  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  for (const name of ["empty", "serial", "ranks"]) {
    await visit(work.html(name));
    assert.equal((await page.textContent("main")).includes("No parallel region ran"), name !== "ranks");
    const views = await page.$$eval("nav a", (links) => links.map(({ hash }) => hash));
    assert.equal(views.includes("#ranks"), name === "ranks");
    for (const view of [...views, "#grid?group=x&from=9&to=-1&region=99&run=7"]) {
      await page.evaluate((hash) => (location.hash = hash), view);
      await settled(page);
      const [text, width] = await page.$eval("main", (main) =>
        [main.innerText, document.documentElement.scrollWidth]);
      assert.doesNotMatch(text, /^$|NaN|undefined|null|Infinity/, `${name} ${view}`);
      assert.ok(width <= 390, `${name} ${view} is ${width} wide`);
    }
  }
});

test("the page is named after its profile, and a failure writes nothing", () => {
  work.ompscope("html", "one.ompscope");
  assert.ok(existsSync(join(work.folder, "one.html")));
  assert.throws(() => work.ompscope("html", "one.ompscope", "absent.ompscope"), /absent\.ompscope/);
  assert.ok(!existsSync(join(work.folder, "report.html")));
});
