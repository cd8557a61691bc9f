// Works the page's controls. What they do depends on the figures, so the profile is a stored one.
import assert from "node:assert/strict";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import { near, startReading } from "./reader.js";
import { ROOT, settled, workplace } from "./support.js";

const STORED = join(ROOT, "tests/stored/format-1.ompscope");
const work = workplace();
const truth = work.json("export", "json", STORED, "--frames", "user");
const file = work.html("stored", STORED);
const { page, visit, click, tab, valueAt, rowsOf, targetLine } = await startReading();

beforeEach(() => page.setViewportSize({ width: 1360, height: 900 }));

const focused = (attribute) => page.getAttribute(":focus", attribute);

test("the grid sorts, expands and explains", async () => {
  await visit(file, "grid?group=thread,region");
  await page.getByLabel("grouping 1").selectOption("region");
  await settled(page);
  await click(page.getByLabel("Show the details of wait"));
  await page.getByRole("button", { name: "lock", exact: true }).click();
  const rows = await rowsOf("grid");
  assert.match(rows[0].name, /^tally/);
  near(rows.find(({ name }) => name === "[serial]").elapsed_s, truth.serial_s, "the serial time");
  await page.locator('[data-name="relax example.c:30"] .flagged[data-key="time.imbalance"]').hover();
  assert.match(await page.textContent("#tip"), /reach a barrier/);
  await page.getByRole("button", { name: "gain" }).hover();
  assert.match(await page.textContent("#tip"), /÷ team size/);
});

test("sliders move the bands and regroup the grid", async () => {
  await visit(file, "summary?bands=2,0.5,0.85");
  await page.getByRole("slider", { name: "Poor up to" }).press("Home");
  near(await valueAt('[data-histogram="concurrency"] [data-name="Ok"] b'),
    truth.histograms.concurrency[1], "the Ok band");
  await click(page.locator('[data-table="top regions"] a').first());
  await click(page.locator("tr.target a").first());
  assert.equal(await valueAt('.legend [data-name="fast"] b'), truth.regions[0].duration_classes[0].count);
  await page.getByRole("slider", { name: "Fast below" }).press("End");
  assert.equal(await valueAt('.legend [data-name="fast"] b'), truth.regions[0].instances);
  await click(page.getByRole("link", { name: "Open in the grid" }));
  const classes = (await rowsOf("grid")).filter(({ depth }) => depth === 1).map(({ name }) => name);
  assert.deepEqual(classes.filter((name) => name !== "[unknown]"), ["fast"]);
});

test("the flame graph searches, zooms and leads to the source", async () => {
  const compute = truth.functions.find(({ name }) => name === "compute");
  await visit(file, "code");
  await page.getByLabel("Find a function").fill("compute");
  near(await valueAt(".matched"), compute.total_s, "the matches");
  await click(page.getByRole("link", { name: "Idle blame" }));
  near(await valueAt(".matched"), compute.idle_blame_s, "their idle blame");
  await click(page.getByRole("link", { name: "Lock blame" }));
  near(await valueAt(".matched"), compute.lock_blame_s, "their lock blame");
  await click(page.getByRole("link", { name: "CPU time" }));
  await click(page.locator(".frame.body", { hasText: "example.c:39" }));
  await click(page.locator(".frame", { hasText: "refine" }).first());
  await click(page.locator(".zoomed a"));
  assert.match(await page.textContent('[data-table="source"] .target'), /return \(value/);
  assert.ok(await page.locator('[data-table="instructions"] .chosen').count());
});

test("the flame graph and the trees follow the arrow keys", async () => {
  await visit(file, "code");
  await page.locator(".frame.root").press("ArrowDown");
  assert.match(await page.textContent(":focus"), /^main/);
  await page.keyboard.press("Enter");
  await settled(page);
  assert.match(await page.textContent(".zoomed"), /main/);
  await click(page.getByRole("link", { name: "Bottom-up" }));
  await page.getByLabel("Open refine").press("ArrowRight");
  assert.equal(await focused("aria-expanded"), "true");
  await page.keyboard.press("ArrowDown");
  assert.equal(await focused("aria-label"), "Open compute");
});

test("findings, regions and lock holders open the source at their lines", async () => {
  for (const [at, { line }] of truth.findings.entries()) {
    await visit(file, "summary");
    await click(page.locator(".finding .place a").nth(at));
    assert.equal(await targetLine(), line);
  }
  await tab("Regions");
  await click(page.locator("main").getByRole("link", { name: "Source" }));
  assert.equal(await targetLine(), truth.regions[0].line);
  await tab("Locks");
  await click(page.locator(".holding h3 a").first());
  assert.equal(await targetLine(), truth.locks[0].line);
});

test("a narrow screen shows each table's main figure, and no figure in part", async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  for (const [view, table, key] of [["grid", "grid", "wait_s"], ["locks", "locks", "wait_s"],
    ["locks", "holders 0", "lock_blame_s"], ["region", "constructs", "wait_s"], ["tasks", "tasks", "work_s"]]) {
    await visit(file, view);
    const beyond = await page.$eval(`[data-table="${table}"] td[data-key="${key}"]`, (cell) =>
      cell.getBoundingClientRect().right - cell.closest(".scrolls").getBoundingClientRect().right);
    assert.ok(beyond <= 0, `${key} of ${table} ends ${beyond} pixels beyond the edge`);
  }
  await visit(file, "code");
  assert.deepEqual(await page.$$eval(".frame small", (times) => times.filter((time) => {
    const [own, frame] = [time, time.closest(".frame")].map((part) => part.getBoundingClientRect());
    return own.top < frame.bottom - 1 && own.right > frame.right;
  }).map((time) => time.textContent)), []);
});

test("a function's frame has the total of `top`, with its bodies under it", async () => {
  await visit(file, "code");
  for (const name of ["tally", "relax"]) {
    const totals = await page.$$eval(".frame", (frames, own) => frames
      .filter((frame) => frame.querySelector("span").textContent === own)
      .map(({ dataset }) => +dataset.value), name);
    near(totals.reduce((a, b) => a + b), truth.functions.find((own) => own.name === name).total_s, name);
  }
});

test("a search finds places as they are shown, in each shape", async () => {
  await visit(file, "code?find=example.c:39");
  assert.ok(await page.locator('.frame.body[data-match="true"]', { hasText: "example.c:39" }).count());
  await visit(file, "code?shape=bottom-up");
  const shown = await page.textContent('[data-name="refine"] .name');
  assert.match(shown, /example.c:\d+/);
  await page.getByLabel("Find a function").fill(shown);
  assert.deepEqual((await rowsOf("calls")).filter(({ depth }) => !depth).map(({ name }) => name), ["refine"]);
  await click(page.getByRole("link", { name: "Top-down" }));
  await page.getByLabel("Find a function").fill("search");
  const names = (await rowsOf("calls")).map(({ name }) => name);
  assert.deepEqual([names[0], names[1], names.at(-1)], ["main", "explore", "search"]);
  assert.ok(!names.includes("relax"));
});

test("the grid keeps its place, its headings and whole figures, and uses a wide window", async () => {
  await page.setViewportSize({ width: 800, height: 500 });
  await visit(file, "grid?group=function,thread&expand=wait_s");
  const pane = page.locator(".scrolls");
  await pane.evaluate((own) => own.scrollTo(9999, 9999));
  const [left, top] = await pane.evaluate((own) => [own.scrollLeft, own.scrollTop]);
  assert.ok(left > 0 && top > 0);
  await click(page.getByLabel("Show the details of overhead"));
  assert.equal(await pane.evaluate((own) => own.scrollLeft), left);
  const [head, box] = await Promise.all([page.locator("thead"), pane].map((own) => own.boundingBox()));
  assert.ok(Math.abs(head.y - box.y) < 1, "the headings stay");

  // The first column's edge falls inside the first figure.
  const shows = await pane.evaluate(async (own) => {
    own.scrollTo(0, 0);
    const figure = new Range();
    figure.selectNodeContents(own.querySelector("tbody td"));
    const edge = own.querySelector("tbody th").getBoundingClientRect().right;
    own.scrollLeft = figure.getBoundingClientRect().left - edge + 10;
    await new Promise((done) => own.addEventListener("scroll", done));
    const { right, top: y } = figure.getBoundingClientRect();
    return document.elementFromPoint(right - 2, y + 5).tagName;
  });
  assert.equal(shows, "TH");

  await page.setViewportSize({ width: 2200, height: 900 });
  await visit(file, "grid");
  assert.ok((await pane.boundingBox()).width > 2100);
  assert.ok(await page.isVisible('th[data-key="time.imbalance"]'));
});

test("tabs and the back button return to a view as it was left", async () => {
  const views = {
    async Grid() {
      await page.getByLabel("grouping 1").selectOption("function");
      await settled(page);
      await click(page.getByLabel("Show the details of wait"));
      await page.getByLabel("Open compute").click();
      await page.getByRole("button", { name: "wait", exact: true }).click();
    },
    async Code() {
      await click(page.getByRole("link", { name: "Bottom-up" }));
      await page.getByLabel("Find a function").fill("e");
      await page.getByLabel("Open compute").first().click();
      await page.getByRole("button", { name: "Function" }).click();
    },
    Timeline: () => page.getByRole("button", { name: "Zoom in" }).click(),
  };
  const look = async () => {
    await page.evaluate(() => new Promise(requestAnimationFrame));
    return page.innerText("main");
  };
  await visit(work.html("fresh", STORED));
  for (const [name, change] of Object.entries(views)) {
    await tab(name);
    const before = await look();
    await change();
    const after = await look();
    assert.notEqual(after, before, name);
    await tab("Audit");
    await page.goBack();
    await settled(page);
    assert.equal(await look(), after, `back to ${name}`);
    await tab("Audit");
    await tab(name);
    assert.equal(await look(), after, `the tab of ${name}`);
  }
});

test("a reload keeps the theme, and Enter on a link keeps a focus", async () => {
  const scheme = () => page.$eval(":root", (root) => getComputedStyle(root).colorScheme);
  await visit(file, "summary");
  await page.getByLabel("Switch between light and dark").click();
  await page.reload();
  await settled(page);
  assert.equal(await scheme(), "dark");
  await page.getByLabel("Switch between light and dark").click();

  await page.locator(".finding .place a").first().press("Enter");
  await settled(page);
  assert.equal(Number(await focused("data-line")), truth.findings[0].line);
  await visit(file, "locks?from=0.1");
  await page.getByRole("link", { name: "Clear the range" }).press("Enter");
  await settled(page);
  assert.equal(await page.evaluate(() => document.activeElement.tagName), "MAIN");
});
