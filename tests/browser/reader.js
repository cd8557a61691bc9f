// What the tests do with an open page: follow its links, read its figures, and compare them.
import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { launch, openTab, settled } from "./support.js";

const isNear = (actual, expected) => Math.abs(actual - expected) <= 2e-6 + 1e-4 * expected;

export function near(actual, expected, what) {
  assert.ok(isNear(actual, expected), `${what}: ${actual} for ${expected}`);
}

/** One tab for a file's tests, each of which fails on a console message or a request. */
export async function startReading() {
  const browser = await launch();
  const { page, faults, visit } = await openTab(browser);
  after(() => browser.close());
  afterEach(() => assert.deepEqual(faults.splice(0), []));

  async function click(locator) {
    await locator.click();
    await settled(page);
  }

  const valuesAt = (selector) =>
    page.$$eval(selector, (all) => all.map((element) => Number(element.dataset.value)));

  /** A table's rows as objects of numbers, with their `name` and `depth`. */
  const rowsOf = (table) =>
    page.$$eval(`[data-table="${table}"] tbody tr[data-name]`, (rows) => rows.map((row) => ({
      name: row.dataset.name, depth: Number(row.dataset.depth),
      ...Object.fromEntries([...row.querySelectorAll("td[data-value]")].map(({ dataset }) =>
        [dataset.key, Number(dataset.value)])) })));

  /** `keys` maps the page's columns to the expected rows' keys. Two rows may have one name. */
  async function checkRows(table, expected, keys, nameOf = ({ name }) => name) {
    const rows = await rowsOf(table);
    assert.ok(expected.length > 0, `nothing to hold ${table} against`);
    for (const own of expected) {
      const named = rows.filter(({ name, depth }) => name === nameOf(own) && depth === 0);
      const agrees = (row) => Object.entries(keys).every(([shown, key]) => isNear(row[shown], own[key]));
      assert.ok(named.some(agrees), `${table} has ${JSON.stringify(named)} for ${JSON.stringify(own)}`);
    }
  }

  /** The tip that shows with the pointer on a place, by default its middle. */
  async function tipAt(selector, across = 0.5) {
    const { x, y, width, height } = await page.locator(selector).first().boundingBox();
    await page.mouse.move(x + across * width, y + height / 2);
    return page.innerText("#tip");
  }

  return { page, visit, click, tipAt,
    targetLine: async () => Number(await page.getAttribute('[data-table="source"] .target', "data-line")),
    valuesAt, rowsOf, checkRows,
    valueAt: async (selector) => (await valuesAt(selector))[0],
    tab: (name) => click(page.locator("nav").getByRole("link", { name })),
    parameter: (name) => new URLSearchParams(page.url().split("?")[1]).get(name) };
}
