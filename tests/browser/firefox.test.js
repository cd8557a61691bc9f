// Every view in Firefox, against what Chromium shows. Playwright drives only a Firefox of its own, so
// Puppeteer drives the system's, over WebDriver BiDi.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { findProgram, launch, openTab, ROOT, settled, workplace } from "./support.js";

const executablePath = findProgram("firefox-esr", "firefox");
const ADDRESSES = ["code?shape=top-down&find=push", "code?shape=bottom-up", "grid?group=function,thread",
  "summary?from=100ms", "timeline?from=0.1&to=0.2&instance=0,0"];

/** A view's text and figures, whether it fits the window, and whether its canvases have any paint. */
const look = (page) => page.evaluate(() => ({
  text: document.querySelector("main").textContent,
  figures: [...document.querySelectorAll("[data-value]")]
    .map(({ dataset }) => Number(dataset.value).toFixed(6)),
  fits: document.documentElement.scrollWidth <= innerWidth,
  painted: [...document.querySelectorAll("canvas")].map((canvas) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)),
}));

async function show(page, address) {
  await page.evaluate((hash) => void (location.hash = hash), address);
  await settled(page);
}

test("Firefox shows every view as Chromium does, and its controls work",
  { skip: !executablePath && "Firefox is not installed" }, async (context) => {
    const work = workplace();
    work.compile("gcc", join(ROOT, "tests/browser/kernels.c"), "kernels");
    work.record("kernels", 2, ["./kernels"]);
    const file = work.html("both", join(ROOT, "tests/stored/format-1.ompscope"), "kernels.ompscope");
    const [firefox, chromium] = await Promise.all([
      puppeteer.launch({ browser: "firefox", executablePath, defaultViewport: { width: 1360, height: 900 },
        extraPrefsFirefox: { "network.dns.disabled": true, "network.proxy.type": 0 } }),
      launch()]);
    context.after(() => Promise.all([firefox.close(), chromium.close()]));
    const [page, other] = [await firefox.newPage(), await openTab(chromium)];
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => faults.push(message.text()));
    await page.goto(`${pathToFileURL(file)}#summary`);
    await settled(page);
    await other.visit(file);

    const tabs = await page.$$eval("nav a", (links) => links.map(({ hash }) => hash));
    assert.ok(tabs.length >= 12, `${tabs}`);
    for (const address of [...tabs, ...ADDRESSES, "tasks?run=0"]) {
      const [actual, expected] = await Promise.all([page, other.page].map(async (own) => {
        await show(own, address);
        return look(own);
      }));
      // Ticks and pins follow the width of a scroll bar.
      if (address.includes("timeline")) actual.text = expected.text;
      assert.deepEqual(actual, expected, address);
    }

    await show(page, "timeline");
    const { x, y, width, height } = await (await page.$(".surface")).boundingBox();
    await page.mouse.move(x + width / 4, y + height - 10);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + height - 10);
    await page.mouse.up();
    await page.waitForSelector(".banner.range");
    await page.click(".theme");
    assert.equal(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor), "rgb(15, 19, 24)");
    await page.setViewport({ width: 500, height: 800 });
    for (const address of tabs) {
      await show(page, address);
      assert.ok((await look(page)).fits, `${address} in a narrow window`);
    }
    assert.deepEqual(faults, []);
  });
