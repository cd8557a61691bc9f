// The page's state lives in the address, as #VIEW?NAME=VALUE, so links and the back button work.

/** @typedef {Record<string, string | number | null | undefined>} Changes */

// These follow the reader from view to view.
const CARRIED = ["run", "from", "to", "rank", "limits", "bands", "by"];

export const currentView = () => location.hash.slice(1).split("?")[0] || "summary";
const parameters = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

/** @param {string} name */
export const parameter = (name) => parameters().get(name);

/** The finite numbers of a list such as "1,2.5"; null unless there are `count` of them.
 * @param {string} name @param {number} count */
export function numbersIn(name, count) {
  const numbers = (parameter(name) || "-").split(",").map(Number);
  return numbers.length === count && numbers.every(Number.isFinite) ? numbers : null;
}

/** The item that a parameter numbers, else the fallback's position.
 * @param {string} name @param {unknown[]} items */
export function positionIn(name, items, fallback = 0) {
  const [position] = numbersIn(name, 1) ?? [fallback];
  return position in items ? position : fallback;
}

/** @param {string} view @param {URLSearchParams} query @param {Changes} changes */
function address(view, query, changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === undefined) query.delete(name);
    else query.set(name, `${value}`);
  }
  return `#${view}?${query}`.replace(/\?$/, "").replaceAll("%2C", ",");
}

/** The address of another view. @param {string} view @param {Changes} changes */
export const addressOf = (view, changes) =>
  address(view, new URLSearchParams([...parameters()].filter(([name]) => CARRIED.includes(name))),
    changes);

/** @param {Changes} changes */
const addressHere = (changes) => address(currentView(), parameters(), changes);

/** A link's attributes. Sliders change the address later on, so it is worked out again before use.
 * @param {() => string} target */
function link(target) {
  const renew = (/** @type {Event} */ { currentTarget }) =>
    /** @type {Element} */ (currentTarget).setAttribute("href", target());
  return { href: target(), onclick: renew, onpointerdown: renew };
}

/** @param {string} view @param {Changes} [changes] */
export const linkTo = (view, changes = {}) => link(() => addressOf(view, changes));
/** To this view, changed. @param {Changes} changes */
export const linkHere = (changes) => link(() => addressHere(changes));

/** Tells what the reader does in one view of one run from all else. */
export const placeKey = (view = currentView()) => `${parameter("run")} ${view}`;

/** Each view's own parameters as the reader left them. @type {Map<string, Changes>} */
const lastSeen = new Map();

export function noteAddress() {
  lastSeen.set(placeKey(), Object.fromEntries([...parameters()].filter(([name]) => !CARRIED.includes(name))));
}

/** To a view as the reader left it. @param {string} view */
export const linkBackTo = (view) => link(() => addressOf(view, lastSeen.get(placeKey(view)) ?? {}));

/** Takes a step that the back button undoes. @param {Changes} changes */
export function go(changes) {
  location.hash = addressHere(changes);
}

/** Notes a small change, which the view draws itself. @param {Changes} changes */
export function remember(changes) {
  try {
    history.replaceState(null, "", addressHere(changes));
    noteAddress();
  } catch {
    // Safari allows only so many changes a second; the next one will get through.
  }
}
