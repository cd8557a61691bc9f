// Light or dark: as the system has it, unless the reader chose the other.
const KEY = "ompscope theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

/** A browser may refuse a local file its storage; the choice then lasts until the page is closed.
 * @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

// What is painted on a canvas does not follow the style sheets by itself.
const repaint = () => document.querySelector(".surface")?.dispatchEvent(new Event("themechange"));

export function switchTheme() {
  const dark = getComputedStyle(root).colorScheme !== "dark";
  const theme = dark === systemIsDark.matches ? "" : dark ? "dark" : "light";
  root.dataset.theme = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
  repaint();
}

export function startTheme() {
  withStorage((storage) => (root.dataset.theme = storage.getItem(KEY) ?? ""));
  systemIsDark.addEventListener("change", repaint);
}
