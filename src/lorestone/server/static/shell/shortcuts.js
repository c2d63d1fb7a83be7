// Keys that work anywhere outside a field.

import { find, h } from "../core/dom.js";
import { currentPage, go } from "../core/router.js";
import { addressOf } from "../core/start.js";
import { openDialog } from "../parts/dialogs.js";
import { DESTINATIONS } from "./destinations.js";

const PAGES = Object.values(DESTINATIONS).flat();

/** @type {Record<string, [string, () => unknown]>} */
const SHORTCUTS = {
  "/": ["Search", async () => (find("#page [type=search]") ?? (await inCodex("[type=search]")))?.focus()],
  n: ["New entry", async () => (await inCodex("[data-compose]"))?.click()],
  s: ["The scribe", () => find(".scribe-button").click()],
  "?": ["This list", showShortcuts],
};

/** @param {string} selector */
async function inCodex(selector) {
  if (currentPage() !== "codex") await go(addressOf("codex"));
  return find(`#page ${selector}`);
}

export function listenForShortcuts() {
  let previous = "";
  document.addEventListener("keydown", (event) => {
    const typing = /** @type {Element} */ (event.target).closest("input, textarea, select, dialog");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const destination = previous === "g" && PAGES.find(({ key }) => key === event.key);
    const act = destination ? () => go(addressOf(destination.page)) : SHORTCUTS[event.key]?.[1];
    previous = event.key;
    if (!act) return;
    event.preventDefault();
    act();
  });
}

export function showShortcuts() {
  const rows = [
    ...Object.entries(SHORTCUTS).map(([key, [what]]) => [key, what]),
    ["Ctrl Enter", "Save a form"],
    ...PAGES.map(({ key, label }) => [`g ${key}`, label]),
  ];
  openDialog(
    "Keyboard shortcuts",
    h(
      "dl.shortcuts",
      rows.map(([keys, what]) =>
        h(
          "div",
          h("dt", what),
          h(
            "dd",
            keys.split(" ").map((key) => h("kbd", key)),
          ),
        ),
      ),
    ),
  );
}
