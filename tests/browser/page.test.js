// Clicks through every view of real profiles, and holds the figures against the terminal's.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { launch, openTab, ROOT, settled, workplace } from "./support.js";

const MARKUP = "</script><img src=x onerror=alert(1)>\"'&amp;";
const FOLDER = "<i>\"dir\" & '<";
const work = workplace();
const pages = {};
let browser, page, faults, visit, truth;

function recordTour() {
  mkdirSync(join(work.folder, FOLDER));
  const source = `${FOLDER}/tour.cpp`;
  writeFileSync(join(work.folder, source), readFileSync(join(ROOT, "tests/browser/tour.cpp")));
  writeFileSync(join(work.folder, "plain.c"),
    "void renamed(void) { for (volatile int i = 0; i < 30000000; i++) {} }\n" +
    "__attribute__((weak)) int main(void) { renamed(); }\n");
  work.run("gcc", ["-O1", "-c", "plain.c"]);
  work.run("gcc", ["plain.o", "-o", "serial"]);
  work.compile("g++", source, "tour", "plain.o", `-I${ROOT}/include`, "-fno-optimize-sibling-calls");
  work.run("objcopy", ["--redefine-sym", `renamed=${MARKUP}`, "tour"]);
  work.record("one", 1, ["./tour"]);
  work.record("two", 2, ["./tour", MARKUP], ["--rate", 1000, "--span"]);
}

before(async () => {
  browser = await launch();
  recordTour();
  truth = work.json("export", "json", "two.ompscope", "--frames", "user");
  pages.tour = work.html("tour", "one.ompscope", "two.ompscope");
  ({ page, faults, visit } = await openTab(browser));
});
after(() => browser?.close());
afterEach(() => assert.deepEqual(faults.splice(0), []));

function near(actual, expected, what) {
  assert.ok(Math.abs(actual - expected) <= 2e-6 + 1e-4 * expected, `${what}: ${actual} for ${expected}`);
}

const valuesAt = (selector) =>
  page.$$eval(selector, (all) => all.map((element) => Number(element.dataset.value)));
const valueAt = async (selector) => (await valuesAt(selector))[0];
const tab = (name) => click(page.locator("nav").getByRole("link", { name }));

async function click(locator) {
  await locator.click();
  await settled(page);
}

/** A table's rows as objects of numbers, with their `name` and `depth`. */
const rowsOf = (table) =>
  page.$$eval(`[data-table="${table}"] tbody tr[data-name]`, (rows) => rows.map((row) => ({
    name: row.dataset.name, depth: Number(row.dataset.depth),
    ...Object.fromEntries([...row.querySelectorAll("td[data-value]")].map(({ dataset }) =>
      [dataset.key, Number(dataset.value)])) })));

async function checkRows(table, expected, keys, nameOf = ({ name }) => name) {
  const rows = await rowsOf(table);
  assert.ok(expected.length > 0, `nothing to hold ${table} against`);
  for (const own of expected) {
    const row = rows.find(({ name, depth }) => name === nameOf(own) && depth === 0);
    assert.ok(row, `${table} lacks ${nameOf(own)}`);
    for (const [shown, key] of Object.entries(keys)) near(row[shown], own[key], `${row.name} ${key}`);
  }
}

/** Walks the views that a range filters. */
async function checkFigures(json) {
  await tab("Summary");
  for (const key of ["elapsed_s", "serial_s", "parallel_s", "potential_gain_s"])
    near(await valueAt(`.tiles [data-key="${key}"]`), json[key], key);
  near(await valueAt('.where-time [data-name="work"] b'),
    json.threads.reduce((sum, { time }) => sum + time.work, 0), "work");
  for (const key of ["cpu_usage", "concurrency"]) {
    const bars = await valuesAt(`[data-histogram="${key}"] .pillar`);
    json.histograms[key].forEach((time, threads) => near(bars[threads], time, `${key} ${threads}`));
  }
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
  const lines = json.lines.filter(({ file }) => file.endsWith("tour.cpp"));
  assert.ok(lines.length > 0);
  for (const { line, self_s, total_s } of lines) {
    const [total, self] = await valuesAt(`[data-line="${line}"] .amount`);
    near(self, self_s, `self of line ${line}`);
    near(total, total_s, `total of line ${line}`);
  }
}

test("the figures are those of export json", async () => {
  await visit(pages.tour);
  assert.deepEqual(await valuesAt(".finding .gain b"), truth.findings.map(({ gain_s }) => gain_s));
  const elapsed = await page.textContent('.tiles [data-key="elapsed_s"]');
  assert.ok(work.ompscope("summary", "two.ompscope").includes(elapsed.replace("\u00a0", " ")));
  await checkFigures(truth);
  await tab("Tasks");
  await checkRows("tasks", truth.tasks, { count: "count", work_s: "work_s" });
  await tab("Audit");
  (await rowsOf("sampling")).forEach((row, at) => near(row.cpu_s, truth.threads[at].cpu_s, "CPU time"));
});

test("a dragged range gives the figures of --from and --to, and the back button undoes it", async () => {
  await visit(pages.tour, "timeline");
  const { x, y, width, height } = await page.locator(".surface").boundingBox();
  const [first, last] = await page.$eval(".phase", (phase) =>
    [phase.getBoundingClientRect().left, phase.getBoundingClientRect().right]);
  await page.mouse.move((first + last) / 2, y + height - 10);
  await page.mouse.down();
  await page.mouse.move(x + width - 2, y + height - 10);
  await page.mouse.up();
  await settled(page);
  const range = new URLSearchParams(page.url().split("?")[1]);
  await page.goBack();
  await settled(page);
  assert.equal(await page.locator(".banner.range").count(), 0);
  await page.goForward();
  await checkFigures(work.json("export", "json", "two.ompscope", "--frames", "user",
    "--from", range.get("from"), "--to", range.get("to")));
});

test("the timeline paints work, and zooms and pans by keyboard", async () => {
  await visit(pages.tour, "timeline");
  const painted = await page.$eval(".threads canvas", (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && red === 0x2b && data[at + 2] === 0xb9);
  });
  assert.ok(painted);
  const zoom = () => new URLSearchParams(page.url().split("?")[1]).get("zoom").split(",").map(Number);
  await page.locator(".surface").press("+");
  const [from, to] = zoom();
  await page.keyboard.press("ArrowRight");
  near(zoom()[0], from + 0.2 * (to - from), "the start after a pan");
});

test("the grid groups as the terminal does, sorts, expands and explains", async () => {
  for (const order of ["thread,region", "function,thread"]) {
    await visit(pages.tour, `grid?group=${order}`);
    const { rows } = work.json("regions", "two.ompscope", "--group", order, "--format", "json").groups;
    await checkRows("grid", rows.filter(({ depth }) => depth === 0), { time_s: "time_s" },
      (row) => row[order.split(",")[0]]);
  }
  await page.getByLabel("grouping 1").selectOption("region");
  await click(page.getByLabel("Show the details of wait"));
  await page.getByRole("button", { name: "lock", exact: true }).click();
  const rows = await rowsOf("grid");
  assert.match(rows[0].name, /^queue/);
  assert.ok(rows.some(({ name }) => name === "[serial]"));
  await page.locator('[data-name^="lean"] .flagged[data-key="time.imbalance"]').hover();
  assert.match(await page.textContent("#tip"), /reach a barrier/);
  await page.getByRole("button", { name: "gain" }).focus();
  await page.getByRole("button", { name: "gain" }).hover();
  assert.match(await page.textContent("#tip"), /÷ team size/);
});

test("sliders move the bands and regroup the grid", async () => {
  await visit(pages.tour, "summary?bands=2,0.5,0.85");
  await page.getByRole("slider", { name: "Poor up to" }).press("Home");
  near(await valueAt('[data-histogram="concurrency"] [data-name="Ok"] b'),
    truth.histograms.concurrency[1], "the Ok band");
  await click(page.locator('[data-table="top regions"] a', { hasText: "lean" }));
  await click(page.locator("tr.target a").first());
  await page.getByRole("slider", { name: "Fast below" }).press("End");
  assert.equal(await valueAt('.legend [data-name="fast"] b'), 12);
  await click(page.getByRole("link", { name: "Open in the grid" }));
  const classes = (await rowsOf("grid")).filter(({ depth }) => depth === 1).map(({ name }) => name);
  assert.deepEqual(classes.filter((name) => name !== "[unknown]"), ["fast"]);
});

test("the flame graph searches, zooms and leads to the source", async () => {
  const lean = truth.functions.find(({ name }) => name === "lean");
  const spin = truth.functions.find(({ name }) => name.endsWith("::spin"));
  await visit(pages.tour, "code");
  await page.getByLabel("Find a function").fill("::spin");
  near(await valueAt(".matched"), spin.total_s, "the matches");
  await click(page.getByRole("link", { name: "Idle blame" }));
  near(await valueAt(".matched"), spin.idle_blame_s, "their idle blame");
  await click(page.getByRole("link", { name: "Lock blame" }));
  near(await valueAt(".matched"), spin.lock_blame_s, "their lock blame");
  await click(page.getByRole("link", { name: "CPU time" }));
  await click(page.locator(".frame.body", { hasText: lean.name }));
  await click(page.locator(".frame", { hasText: "::spin" }).first());
  await click(page.locator(".zoomed a"));
  assert.match(await page.textContent('[data-table="source"] .target'), /sum|cpu_time/);
  assert.ok(await page.locator('[data-table="instructions"] .chosen').count());
});

test("names, paths, arguments and source stay text", async () => {
  await visit(pages.tour, "code?shape=bottom-up");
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
  await visit(pages.tour, "scaling");
  near((await rowsOf("scaling"))[1].speed_up, one.elapsed_s / truth.elapsed_s, "the speed-up");
  await tab("Compare");
  const [elapsed] = await rowsOf("run");
  near(elapsed.old_s, one.elapsed_s, "before");
  near(elapsed.new_s, truth.elapsed_s, "after");
  await page.getByLabel("Run", { exact: true }).selectOption("one");
  await settled(page);
  await tab("Summary");
  near(await valueAt('.tiles [data-key="elapsed_s"]'), one.elapsed_s, "the first run");
});

test("every view of empty, serial and multi-rank profiles fits a dark, narrow screen", async () => {
  work.record("empty", 1, ["true"]);
  work.record("serial", 1, ["./serial"]);
  for (const rank of [0, 1])
    work.record("ranks", 2, ["./tour"], [], { OMPI_COMM_WORLD_RANK: rank, OMPI_COMM_WORLD_SIZE: 2 });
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
