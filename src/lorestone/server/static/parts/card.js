// One entry as a card, which turns into its own editor.

import { post, remove } from "../core/api.js";
import { fill, find, h, prose } from "../core/dom.js";
import { addressOf, REST } from "../core/start.js";
import { hueOf, percent, shortened } from "../core/words.js";
import { tell } from "../shell/notices.js";
import { badge, button, entryLink, iconButton, kindMark, when } from "./controls.js";
import { editor } from "./editor.js";

/** @typedef {{entry: Record<string, any>, label: string, html: string, tokens: number, links: [string, string | null][], note_link: string | null, relevance: number | null, reasons: string[], place: string, writable: boolean, provisional: boolean, unlike_canon: string | null}} Card */

/** @param {string} how */
export const canonBadge = (how) => badge(how === "new" ? "not in canon" : "differs from canon", "warn");

/** @param {Card} card */
export const badgesOf = ({ entry, label, place, writable, provisional, unlike_canon }) => [
  !label.includes(place) && badge(shortened(place, 36)),
  entry.since && entry.since !== place && !label.includes(entry.since) && badge(`from ${shortened(entry.since, 30)}`),
  entry.until && badge(`until ${shortened(entry.until, 30)}`),
  unlike_canon && canonBadge(unlike_canon),
  provisional && badge("provisional", "warn"),
  entry.rules.constant && badge("constant"),
  entry.tracked && entry.kind !== "tracker" && badge("tracker"),
  entry.locked && badge("locked"),
  entry.visibility !== "public" && badge(entry.visibility, "warn"),
  !entry.enabled && badge("disabled", "bad"),
  !writable && badge("read-only"),
];

/** @param {Card} card */
export const labelsOf = ({ entry }) => [
  entry.thread && h("a.tag", { href: addressOf("codex", { thread: entry.thread }) }, `↝ ${entry.thread}`),
  entry.tags
    .slice(0, 6)
    .map((/** @type {string} */ tag) => h("a.tag", { href: addressOf("codex", { tag }) }, `#${tag}`)),
];

/** @param {Card} card */
export async function restore({ entry, label }) {
  await post(`${REST}/entries/${entry.id}/restore`);
  tell(`${label} is back.`);
}

/** @param {Card} card */
export async function putInBin(card) {
  await remove(`${REST}/entries/${card.entry.id}?version=${card.entry.version}`);
  tell(`${card.label} is in the bin.`, { label: "Undo", work: () => restore(card) });
}

/** @param {Card} card */
export function drawCard(card) {
  const { entry, label } = card;
  const element = h("article.card", { "--hue": hueOf(entry.kind), "aria-label": label });
  const edit = async () => {
    fill(
      element,
      h("h2", { dir: "auto" }, label),
      await editor(entry.id, () => {
        show();
        find("footer button", element)?.focus();
      }),
    );
    find("[name=content]", element).focus();
  };
  const actions = () =>
    entry.deleted
      ? button("Restore", () => restore(card), { icon: "undo" })
      : [iconButton("edit", `Edit ${label}`, edit), iconButton("bin", `Put ${label} in the bin`, () => putInBin(card))];
  const show = () =>
    fill(
      element,
      h(
        "header.row.tight",
        kindMark(entry.kind),
        badgesOf(card),
        card.relevance !== null && h("span.relevance", { "--share": card.relevance }, percent(card.relevance)),
      ),
      h("h2", entryLink(entry.id, label)),
      card.reasons.length && h("p.reasons", card.reasons.join(" · ")),
      prose(card.html),
      h(
        "footer",
        h("div.row.tight", when(entry.updated_at), labelsOf(card)),
        card.writable && h("div.actions", actions()),
      ),
    );
  show();
  return element;
}
