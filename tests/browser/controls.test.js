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
const { page, visit, click, tab, parameter, valueAt, rowsOf } = await startReading();

beforeEach(() => page.setViewportSize({ width: 1360, height: 900 }));

const focused = (attribute) => page.getAttribute(":focus", attribute);
const targetLine = async () => Number(await page.getAttribute('[data-table="source"] .target', "data-line"));

/** Whether the threads' rows have a pixel in the colour that the legend gives a state. */
const isPainted = (state) => page.evaluate((name) => {
  const swatch = document.querySelector(`.legend [data-name="${name}"] .swatch`);
  const colour = getComputedStyle(swatch).backgroundColor.match(/\d+/g).map(Number);
  const canvas = document.querySelector(".threads canvas");
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
  return data.some((_, at) => at % 4 === 0 && colour.every((part, i) => data[at + i] === part));
}, state);

test("the timeline has the legend's colours in both themes", async () => {
  await visit(file, "timeline");
  const backgrounds = new Set();
  for (const theme of ["light", "dark"]) {
    for (const state of ["work", "idle", "imbalance", "lock", "preempted"])
      assert.ok(await isPainted(state), `${state} in the ${theme} theme`);
    backgrounds.add(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor));
    await page.getByLabel("Switch between light and dark").click();
  }
  assert.equal(backgrounds.size, 2);
});

test("the timeline zooms, pans and chooses by keyboard", async () => {
  await visit(file, "timeline");
  const zoom = () => page.evaluate(() => location.hash.match(/zoom=([^&]*)/)[1].split(",").map(Number));
  await page.locator(".surface").press("+");
  const [from, to] = await zoom();
  await page.keyboard.press("ArrowRight");
  near((await zoom())[0], from + 0.2 * (to - from), "the start after a pan");
  await page.keyboard.press("Enter");
  await settled(page);
  near(parameter("to") - parameter("from"), to - from, "the range's length");
  await page.keyboard.press("Escape");
  await settled(page);
  assert.equal(await page.locator(".banner.range").count(), 0);
});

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
  await click(page.locator(".frame.body", { hasText: "tally" }));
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
  await click(page.locator('[data-table="holders"] tbody a').first());
  assert.equal(await targetLine(), truth.locks[0].line);
});

test("a narrow screen shows each table's main figure, and no figure in part", async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  for (const [view, table, key] of [["grid", "grid", "wait_s"], ["locks", "locks", "wait_s"],
    ["locks", "holders", "lock_blame_s"], ["region", "constructs", "wait_s"], ["tasks", "tasks", "work_s"]]) {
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
