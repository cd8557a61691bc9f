// Keeps the reader's place when a view is drawn again: in the page, and in each pane that has a
// `data-pane` name.

/** @type {Map<string, number[]>} */
const panes = new Map();
/** By address. @type {Map<string, number>} */
const pages = new Map();

/** @param {HTMLElement} main @returns {[string, Element][]} */
const panesOf = (main) => [...main.querySelectorAll("[data-pane]")].map((pane) =>
  [`${main.dataset.run} ${main.dataset.view} ${pane.getAttribute("data-pane")}`, pane]);

/** @param {HTMLElement} main @param {string} address The one that the reader leaves. */
export function noteScrolling(main, address) {
  pages.set(address, scrollY);
  for (const [key, pane] of panesOf(main)) panes.set(key, [pane.scrollLeft, pane.scrollTop]);
}

/** Scrolls a pane to the row that a link was about, unless it shows. @param {Element} row */
function revealInPane(row) {
  const pane = row.closest("[data-pane]");
  if (!pane) return;
  const offset = row.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  const height = row.clientHeight;
  if (offset < 2 * height || offset > pane.clientHeight - 2 * height)
    pane.scrollTop += offset - pane.clientHeight / 3;
}

/** @param {HTMLElement} main @param {number | null} scrolled Where the page was, in the same view. */
export function restoreScrolling(main, scrolled) {
  for (const [key, pane] of panesOf(main)) {
    const [left, top] = panes.get(key) ?? [];
    if (left || top) pane.scrollTo(left, top);
  }
  const known = scrolled ?? pages.get(location.hash);
  scrollTo(0, known ?? 0);
  main.querySelectorAll(".target").forEach(revealInPane);
  // A pane has shown its own row; anything else that a link was about is brought into the window.
  const target = main.querySelector(".target");
  if (target && (known === undefined || !target.closest("[data-pane]")))
    target.scrollIntoView({ block: "nearest" });
}
