// Making elements. Text is always text: only `prose` takes HTML, and only the server's.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */

const SVG_TAGS = new Set(["svg", "g", "path", "circle", "line", "polyline", "text", "rect"]);
const PROPERTIES = new Set(["value", "checked", "selected"]);

/** @param {Child[]} children @returns {(Node | string)[]} */
const nodesOf = (children) =>
  children.flatMap((child) =>
    Array.isArray(child) ? nodesOf(child) : child instanceof Node ? child : child ? String(child) : [],
  );

/**
 * `h("a.button", {href}, "Open")`. `onclick` listens, and `--hue` is a custom property.
 * A falsy child is left out, 0 too.
 * @param {string} selector A tag and its classes.
 * @param {Record<string, any> | Child} [attributes]
 * @param {Child[]} children
 * @returns {any}
 */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const given = attributes?.constructor === Object;
  element.append(...nodesOf(given ? children : [/** @type {Child} */ (attributes), ...children]));
  for (const [name, value] of Object.entries(given ? attributes : {})) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (PROPERTIES.has(name)) Object.assign(element, { [name]: value });
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return element;
}

/** @param {string} html From the server's Markdown, which lets no markup through. */
export function prose(html) {
  const element = h("div.prose", { dir: "auto" });
  element.innerHTML = html;
  return element;
}

/** @param {string} selector @param {ParentNode} [within] @returns {any} */
export const find = (selector, within = document) => within.querySelector(selector);

let lastId = 0;
export const freshId = () => `n${++lastId}`;

/** @param {Element} element */
const likenessOf = (element) =>
  [
    element.tagName,
    element.closest("[data-key]")?.getAttribute("data-key"),
    element.getAttribute("name") ?? element.ariaLabel ?? element.textContent,
  ].join();

/** Hands the focus to the element that took the place of the one that had it. @param {Element} within @param {() => void} change */
function keepingFocus(within, change) {
  const had = document.activeElement;
  const likeness = had && within.contains(had) && likenessOf(had);
  const key = had?.closest("[data-key]")?.getAttribute("data-key");
  const place = [...within.children].findIndex((each) => each.contains(had));
  change();
  if (!likeness || document.activeElement === had) return;
  /** @type {HTMLElement[]} */
  const candidates = [...within.querySelectorAll("a, button, input, select, textarea, summary, [tabindex]")].map(
    (each) => /** @type {any} */ (each),
  );
  const heir =
    candidates.find((each) => likenessOf(each) === likeness) ??
    candidates.find((each) => key && each.closest("[data-key]")?.getAttribute("data-key") === key) ??
    (key ? neighbour(within, place) : null) ??
    within.closest("[tabindex]");
  /** @type {HTMLElement | null} */ (heir)?.focus({ preventScroll: true });
}

/** The item that now stands where one has gone. Not its button, which a second Enter would press. @param {Element} list @param {number} place */
function neighbour(list, place) {
  const item = list.children[place] ?? list.lastElementChild;
  if (!item?.hasAttribute("data-key")) return null;
  if (!item.hasAttribute("tabindex")) item.setAttribute("tabindex", "-1");
  return item;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  keepingFocus(element, () => element.replaceChildren(...nodesOf(children)));
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();
/** @type {WeakMap<Element, () => void>} */
const catchingUp = new WeakMap();

/** @param {Element} old @param {Element} fresh */
function unfoldLike(old, fresh) {
  const open = new Set([...old.querySelectorAll("details[open] > summary")].map((each) => each.textContent));
  for (const summary of fresh.querySelectorAll("summary"))
    if (open.has(summary.textContent)) summary.parentElement?.toggleAttribute("open", true);
}

/** An element no longer holds typing, so its list may show what it held back. @param {Element} element */
export function release(element) {
  const list = element.closest("[data-key]")?.parentElement;
  element.removeAttribute("data-held");
  element.removeAttribute("data-unsaved");
  if (list) queueMicrotask(() => catchingUp.get(list)?.());
}

/**
 * Shows a list, and leaves alone each item that is unchanged or holds unsaved typing.
 * @template T
 * @param {Element} list @param {T[]} items @param {(item: T) => string} keyOf @param {(item: T) => HTMLElement} draw
 */
export function fillKeyed(list, items, keyOf, draw) {
  catchingUp.set(list, () => fillKeyed(list, items, keyOf, draw));
  const old = new Map([...list.children].map((element) => [element.getAttribute("data-key"), element]));
  /** @param {Element} element */
  const isHeld = (element) => element.querySelector("[data-held], [data-unsaved]");
  const wanted = items.map((item) => {
    const [key, source] = [keyOf(item), JSON.stringify(item)];
    const there = old.get(key);
    old.delete(key);
    if (there && (drawnFrom.get(there) === source || isHeld(there))) return there;
    const element = draw(item);
    element.dataset.key = key;
    if (there) unfoldLike(there, element);
    drawnFrom.set(element, source);
    return element;
  });
  wanted.unshift(...[...old.values()].filter(isHeld));
  keepingFocus(list, () => {
    const kept = new Set(wanted);
    for (const element of [...list.children]) if (!kept.has(element)) element.remove();
    wanted.forEach(
      (element, place) => list.children[place] === element || list.insertBefore(element, list.children[place] ?? null),
    );
  });
}
