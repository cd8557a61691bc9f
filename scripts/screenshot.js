// Makes the README's picture of the report, from a run of examples/galaxy.c: `npm run screenshot`.
// The picture ends above the machine's facts. A busy machine adds findings of its own.
import { join } from "node:path";
import { launch, openTab, ROOT, workplace } from "../tests/browser/support.js";

const WIDTH = 1180;

const work = workplace();
work.compile("gcc", join(ROOT, "examples/galaxy.c"), "galaxy");
work.record("galaxy", 2, ["./galaxy"]);
const file = work.html("galaxy");
const browser = await launch();
try {
  const { page, visit } = await openTab(browser,
    { viewport: { width: WIDTH, height: 900 }, deviceScaleFactor: 1.5 });
  await visit(file);
  const { y, height } = await page.locator("main > .halves").first().boundingBox();
  await page.screenshot({ path: join(ROOT, "docs/images/report.png"), fullPage: true,
    clip: { x: 0, y: 0, width: WIDTH, height: y + height + 15 } });
} finally {
  await browser.close();
}
