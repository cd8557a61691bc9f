// Prints, as JSON, the seconds that a page takes to open and then to show each of some views.
import { launch, openTab, settled } from "../tests/browser/support.js";

const [file, ...views] = process.argv.slice(2);
const browser = await launch();
try {
  const { page, faults, visit } = await openTab(browser);
  // A reader's browser is already running: let this one finish starting, on a file of plain text.
  await page.goto(import.meta.url);
  await page.waitForTimeout(3000);
  const times = {};
  for (const view of ["open", ...views]) {
    const began = performance.now();
    if (view === "open") await visit(file);
    else await page.evaluate((hash) => (location.hash = hash), view);
    await settled(page);
    times[view] = (performance.now() - began) / 1000;
  }
  if (faults.length) throw new Error(faults.join("\n"));
  console.log(JSON.stringify(times));
} finally {
  await browser.close();
}
