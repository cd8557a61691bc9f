// Works the timeline, and the ranges that it chooses, on the stored profile.
import assert from "node:assert/strict";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import { near, startReading } from "./reader.js";
import { ROOT, settled, workplace } from "./support.js";

const STORED = join(ROOT, "tests/stored/format-1.ompscope");
const work = workplace();
const truth = work.json("export", "json", STORED, "--frames", "user");
const file = work.html("stored", STORED);
const { page, visit, click, tab, parameter, valueAt, tipAt } = await startReading();

beforeEach(() => page.setViewportSize({ width: 1360, height: 900 }));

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
  // The page hears of the system's change some frames later.
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForFunction(() => getComputedStyle(document.documentElement).colorScheme === "dark");
  for (let frame = 0; !(await isPainted("idle")); frame++) {
    assert.ok(frame < 100, "idle after the system turned dark");
    await settled(page);
  }
  await page.emulateMedia({ colorScheme: "light" });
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

test("the timeline's lanes keep their lines, have tips, and mark the slowest instance", async () => {
  const [{ line, longest_s }] = truth.regions;
  await visit(file, "timeline");
  assert.match(await tipAt(".region canvas", 0.3), /^relax example.c:30\n(\d+% of the|not running)/);
  assert.match(await tipAt(".together canvas"), /^All threads in teams at [^]*work/);
  await click(page.locator(".pin").first());
  await settled(page);
  const [box, surface] =
    await Promise.all([".instance", ".surface"].map((own) => page.locator(own).boundingBox()));
  const [from, to] = parameter("zoom").split(",");
  assert.ok(Math.abs((box.width / surface.width) * (to - from) - longest_s) < 0.01 * longest_s);
  await visit(file, "region");
  await click(page.locator('[data-table="slowest"] a').first());
  assert.match(await page.textContent(".instance"), /the slowest instance/);

  await page.setViewportSize({ width: 390, height: 800 });
  const label = page.locator(".region .label").first();
  assert.match(await label.innerText(), new RegExp(`:${line}$`));
  const [place, room] = await Promise.all([label.locator(".where"), label].map((own) => own.boundingBox()));
  assert.ok(place.x >= room.x && place.x + place.width <= room.x + room.width);
});

test("a range reads with the digits that it needs, and a click keeps it", async () => {
  await visit(file, "timeline?from=0.2301&to=0.2304");
  assert.equal(await page.textContent(".banner.range strong"), "230.10\u00a0ms to 230.40\u00a0ms");
  await click(page.locator(".surface"));
  assert.equal(parameter("from"), "0.2301");
  assert.ok(await page.isVisible(".chosen-range"));
});

test("a typed range may have units or one end, and a wrong one says why", async () => {
  const elapsed = () => valueAt('.tiles [data-key="elapsed_s"]');
  await visit(file, "timeline");
  await page.getByLabel("from", { exact: true }).fill("100 ms");
  await page.keyboard.press("Enter");
  await settled(page);
  await tab("Summary");
  near(await elapsed(), work.json("export", "json", STORED, "--from", "100ms").elapsed_s, "from 100 ms");
  await visit(file, "summary?to=0.2s");
  near(await elapsed(), work.json("export", "json", STORED, "--to", "0.2s").elapsed_s, "to 0.2 s");
  for (const [choice, reason] of [["from=soon", /“soon” is not/], ["from=0.2&to=0.1", /not end after/],
    ["from=1min", /lies outside/], ["rank=3", /no rank 3/]]) {
    await visit(file, `summary?${choice}`);
    assert.match(await page.textContent(".banner.problem"), reason);
    near(await elapsed(), truth.elapsed_s, choice);
  }
});

test("under a range, the whole run's figures are labelled and empty views say why", async () => {
  await visit(file, "summary?from=0.1&to=0.15");
  for (const title of ["Findings", "Trust", "Machine"])
    assert.match(await page.textContent(`.card:has(h2:text-is("${title}")) .aside`), /for the whole run/);
  assert.match(await page.textContent(".finding .gain"), /of the whole run/);
  await visit(file, "region?from=0.1&to=0.15");
  assert.match(await page.textContent(".tiles"), /of the range.*Instances.*each .* for the whole run/);
  for (const view of ["locks", "tasks", "region", "code"]) {
    await visit(file, `${view}?from=0&to=0.01&by=lock-blame`);
    assert.match(await page.textContent("main"), /There is none in the chosen range/, view);
  }
  await visit(file, "code?shape=bottom-up&find=absent");
  assert.match(await page.textContent("main"), /No function with any CPU time matches/);
  await visit(work.html("serial", STORED, "--region", "serial"), "locks");
  assert.match(await page.textContent("main"), /None passes the filter: --region serial/);
});
