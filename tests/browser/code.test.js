// The views of lines, loops, cache lines, callers, locks and fixes, on fresh runs of kernels.c.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { near, startReading } from "./reader.js";
import { ROOT, settled, workplace } from "./support.js";

const work = workplace();
copyFileSync(join(ROOT, "tests/browser/kernels.c"), join(work.folder, "kernels.c"));
const source = readFileSync(join(work.folder, "kernels.c"), "utf8").split("\n");
const lineOf = (text) => source.findIndex((line) => line.includes(text)) + 1;

work.compile("gcc", "kernels.c", "kernels");
work.record("kernels", 2, ["./kernels"], ["--rate", 1000]);
const truth = work.json("export", "json", "kernels.ompscope", "--frames", "user");
const file = work.html("kernels");
const { page, visit, click, valueAt, rowsOf, checkRows, tipAt, targetLine } = await startReading();

const openLine = (line) => visit(file, `source?line=${line}`);

test("a line that calls inlined code shows that code's instructions, in the right function", async () => {
  for (const [mark, host] of [["// SETTLE", "settle"], ["+= damped(step)", "push"]]) {
    await openLine(lineOf(mark));
    assert.equal(await page.getAttribute("[data-listing]", "data-listing"), host);
    const chosen = await page.$$eval('[data-table="instructions"] .chosen', (rows) =>
      rows.map((row) => ({ text: row.innerText, time: Number(row.querySelector(".amount").dataset.value) })));
    assert.ok(chosen.some(({ text }) => /div.*in damped/.test(text)), mark);
    near(chosen.reduce((sum, { time }) => sum + time, 0), await valueAt(".target .amount.total"), mark);
    const [row, pane] = await Promise.all([".chosen.target", '[aria-label="instructions"]']
      .map((own) => page.locator(own).boundingBox()));
    assert.ok(row.y > pane.y && row.y < pane.y + pane.height, "the hottest of them is in sight");
  }
  await openLine(lineOf("void push"));
  assert.equal(await page.getAttribute("[data-listing]", "data-listing"), "push");
  await openLine(lineOf("double damped"));
  const hosts = await page.locator("[data-listing] option").allTextContents();
  assert.deepEqual(hosts.map((name) => name.split(" ")[0]).sort(), ["push", "settle"]);
});

test("lines explain kernel time and skid as annotate does, and only comments look like comments", async () => {
  const annotated = (name) => work.json("annotate", name, "kernels.ompscope", "--format", "json").lines.rows;
  await openLine(1);
  const fault = annotated("fault").find(({ line }) => line === lineOf("// FAULT"));
  near(await valueAt(`[data-remark="kernel"][data-of="${fault.line}"] b`),
    fault.total_s - fault.self_s, "kernel");
  const skid = annotated("divide").find(({ skid_line }) => skid_line === lineOf("// DIVIDE"));
  near(await valueAt(`[data-remark="skid"][data-of="${skid.line}"] b`), skid.skid_share * skid.self_s, "skid");
  await click(page.locator(`[data-remark="skid"][data-of="${skid.line}"] a`));
  assert.equal(await targetLine(), skid.skid_line);

  const comments = (line) => page.locator(`[data-line="${line}"] .comment`).allTextContents();
  assert.deepEqual(await comments(lineOf("CONTINUED")), ["/* CONTINUED */"]);
  assert.deepEqual(await comments(2), [source[1]]);
  assert.deepEqual(await comments(3), []);
});

test("loops stand on the roofline at their rates, with their accesses", async () => {
  await visit(file, "loops");
  const rows = await rowsOf("loops");
  const position = rows.findIndex(({ name }) => name.startsWith("push"));
  const loop = truth.loops.find((own) => own.function === "push");
  near(rows[position].flops_per_s, loop.flops_per_s, "its rate");

  // The axes are read as a person reads them, by their labels.
  const read = (selector, side) => page.$$eval(selector, (all, own) =>
    all.map((mark) => ({ text: mark.textContent, at: parseFloat(mark.style[own]) })), side);
  const valueOn = ([first, second], at, least) => least * 10 ** ((at - first.at) / (second.at - first.at));
  const [rules, ticks] = [await read(".roofline .rule", "bottom"), await read(".roofline .tick", "left")];
  const [, digits, prefix] = /(\d+)\s(\w?)flop/.exec(rules[0].text);
  const spot = `.spot[data-loop="${position}"]`;
  const [[x], [y]] = [await read(spot, "left"), await read(spot, "bottom")];
  const rateAt = (at) => valueOn(rules, at, digits * 1000 ** " kMGT".indexOf(prefix || " "));
  near(rateAt(y.at), loop.flops_per_s, "its height");
  near(valueOn(ticks, x.at, Number(ticks[0].text)), loop.flops_per_s / loop.bytes_per_s, "its intensity");
  const corners = await page.getAttribute('[data-roof="arithmetic"]', "points");
  near(rateAt(100 * (1 - corners.split(/[ ,]/)[1])),
    truth.roofs.find(({ roof, threads }) => roof === "arithmetic" && threads === 2).flops_per_s, "the roof");

  await page.locator(spot).press("Enter");
  await settled(page);
  assert.match(await page.textContent(".finding.target .place"), /push/);
  assert.deepEqual((await rowsOf(`accesses ${position}`)).map(({ stride_bytes }) => stride_bytes ?? null),
    loop.accesses.map(({ stride_bytes }) => stride_bytes));
  await click(page.locator(".finding.target td a").first());
  assert.equal(await targetLine(), loop.accesses[0].line);
});

test("a cache line is drawn by offset and thread, and leads to the source", async () => {
  await visit(file, "sharing");
  assert.match(await page.textContent("main"), /counters has false sharing/);
  for (const thread of [0, 1]) {
    const row = page.locator(`.bytes[data-name="thread ${thread}"]`).first();
    const [line, own] =
      await Promise.all([row, row.locator(".access").first()].map((part) => part.boundingBox()));
    assert.deepEqual([own.x - line.x, own.width].map((size) => Math.round((64 * size) / line.width)),
      [8 * thread, 8]);
  }
  assert.match(await tipAt('[data-name="thread 1"] .access'), /bytes 8 to 15/);
  await click(page.locator(".access").first());
  assert.equal(await targetLine(), lineOf("// COUNT"));
});

test("two variables that one line writes each have their own remedy", async () => {
  await visit(file, "sharing");
  for (const variable of ["counters", "spares"]) {
    const { gain_s } = truth.findings.find((finding) => finding.variable === variable);
    const text = await page.locator(".card", { hasText: `${variable} has false sharing` }).textContent();
    const shown_s = text.match(/The remedy may save ([\d.]+)\sms/)[1] / 1000;
    assert.ok(Math.abs(shown_s - gain_s) < 0.001, `${variable}: ${shown_s} is not ${gain_s}`);
  }
});

test("the main bar has the parts of work, and a gain beyond the potential one is explained", async () => {
  await visit(file, "summary");
  for (const part of ["computing", "contended", "kernel"])
    near(await valueAt(`.where-time [data-name="${part}"] b`), truth.work_parts[part], part);
  const beyond = truth.findings.some(({ gain_s }) => gain_s > truth.potential_gain_s);
  assert.equal(await page.locator(".beyond").count(), Number(beyond));
});

test("a region is split by caller, in its view and in the summary", async () => {
  const region = truth.regions.findIndex((own) => own.function === "advance");
  const { name, callers } = truth.regions[region];
  await visit(file, `region?region=${region}`);
  await checkRows("callers", callers, { elapsed_s: "elapsed_s", potential_gain_s: "potential_gain_s" });
  await click(page.locator('[data-table="callers"] a', { hasText: `:${lineOf("// UNEVEN")}` }));
  assert.equal(await targetLine(), lineOf("// UNEVEN"));
  await visit(file, "summary");
  await page.getByLabel(`Open ${name}`).click();
  assert.deepEqual((await rowsOf("top regions")).filter(({ depth }) => depth).map((row) => row.name),
    callers.map((caller) => caller.name));
});

test("a lock's holder says who waited for it, and where", async () => {
  await visit(file, "locks");
  const holding = page.locator(".holding", { hasText: `Held from queue kernels.c:${lineOf("// HOLD")}` });
  assert.deepEqual(await holding.locator(".waiters li").allTextContents(),
    [`It kept thread 1 waiting at queue kernels.c:${lineOf("// WAIT")}.`]);
});

test("an oversubscribed run's bar has the terminal's machine wait", async () => {
  // A thread is preempted only if its work outlasts a time slice, on the fastest machine too.
  writeFileSync(join(work.folder, "crowd.c"), "int main(void) {\nfor (int step = 0; step < 3; step++) {\n" +
    "#pragma omp parallel\nfor (volatile int turn = 0; turn < 50000000; turn++) {}\n} }\n");
  work.compile("gcc", "crowd.c", "crowd");
  work.record("crowd", 8, ["./crowd"], [], { OMP_PLACES: "threads(1)", OMP_WAIT_POLICY: "passive" });
  const [, lost] = /machine wait ([\d.]+)%/.exec(work.ompscope("summary", "crowd.ompscope"));
  await visit(work.html("crowd"));
  const shown = parseFloat(await page.textContent('.where-time [data-name="machine wait"] span'));
  assert.ok(Math.abs(shown - lost) <= 1, `${shown}% for ${lost}%`);
  assert.match(await page.textContent(".tiles"), /of it preempted/);
});

test("a folder from tune shows its trials, and a proved patch that leads to the source", async () => {
  const path = (name) => join(work.folder, "tuned", name);
  writeFileSync(join(work.folder, "brief.c"), "int main(void) {\n#pragma omp parallel for\n" +
    "for (int row = 0; row < 8; row++)\nfor (volatile int turn = 0; turn < 4000000; turn++) {}\n}\n");
  work.compile("gcc", "brief.c", "brief");
  const tuning = work.json("tune", "--budget", 1, "--format", "json", "-o", "tuned", "--", "./brief");
  await visit(work.html("tuned", "tuned"), "tune");
  assert.deepEqual((await rowsOf("trials")).map(({ name }) => name),
    tuning.trials.rows.map(({ tried }) => tried));

  // A proof takes long and a quiet machine, so its result is written here.
  Object.assign(tuning.result.rows[0], { confirmed: true, pairs: 6, baseline_s: 2, tuned_s: 1.5, gain_s: 0.5,
    margin_s: 0.1, environment: "", patch: "/moved/fix.patch", build: "make" });
  writeFileSync(path("tune.json"), JSON.stringify(tuning));
  writeFileSync(path("fix.patch"), "--- a/brief.c\n+++ b/brief.c\n@@ -1,2 +1,2 @@\n int main(void) {\n" +
    "-#pragma omp parallel for\n+#pragma omp parallel for schedule(dynamic) // <b>\n");
  await visit(work.html("proved", "tuned"));
  await click(page.getByRole("link", { name: "The patch" }));
  assert.equal(await valueAt('[data-key="gain_s"]'), 0.5);
  assert.match(await page.textContent(".added .code"), /schedule\(dynamic\) \/\/ <b>$/);
  assert.equal(await page.textContent(".steps"), `patch -p1 < ${realpathSync(path("fix.patch"))}\nmake`);
  assert.match(await page.textContent(".verdict.warning"), /was not checked/);
  await click(page.locator(".removed a"));
  assert.equal(await targetLine(), 2);

  writeFileSync(path("tune.json"), "{");
  assert.throws(() => work.html("broken", "tuned"), /tune\.json is not as `ompscope tune` wrote it/);
});
