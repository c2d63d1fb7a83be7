// One entry in full, live, with its editor in its place on request. The entry page and the tree both show it.

import { get } from "../core/api.js";
import { fill, fillKeyed, find, h, prose } from "../core/dom.js";
import { addressOf, APP } from "../core/start.js";
import { count, spelt } from "../core/words.js";
import { badgesOf, labelsOf, putInBin, restore } from "./card.js";
import { button, kindMark, linkButton, when } from "./controls.js";
import { editor } from "./editor.js";
import { blankEntry, flattened, labelOf, same } from "./entry-fields.js";

const TOLD_ELSEWHERE = new Set([
  "title",
  "content",
  "kind",
  "tags",
  "thread",
  "links",
  "node_id",
  "source_id",
  "extras",
  "fields",
  "values",
  "tracked",
  "recap",
]);

/** @param {string} id @returns {Promise<import("./card.js").Card>} */
export const cardOf = (id) => get(`${APP}/cards/${encodeURIComponent(id)}`);

/** @param {Element} place @param {import("./card.js").Card} card @param {import("../core/dom.js").Child} [more] Further actions. @param {(card: import("./card.js").Card) => unknown} [bin] */
export async function showEntry(place, card, more, bin = putInBin) {
  const blank = await blankEntry();
  fillKeyed(
    place,
    [card],
    ({ entry }) => entry.id,
    () => {
      const { entry } = card;
      const element = h("article.stack.reader");
      const facts = Object.entries(flattened(entry)).filter(
        ([name, value]) => name in blank && !TOLD_ELSEWHERE.has(name) && !same(value, blank[name]),
      );
      const edit = async () => {
        fill(
          element,
          await editor(entry.id, () => {
            show();
            find("button", element)?.focus();
          }),
        );
        find("[name=content]", element).focus();
      };
      const show = () =>
        fill(
          element,
          h(
            "div.row.tight.muted",
            kindMark(entry.kind),
            badgesOf(card),
            labelsOf(card),
            h("span", `${count(card.tokens, "token")} · `, when(entry.updated_at)),
          ),
          entry.deleted && h("p.notice.warn", "This entry is in the bin."),
          prose(card.html),
          h(
            "dl.facts",
            facts.map(([name, value]) => h("div", h("dt", labelOf(name)), h("dd.text", { dir: "auto" }, spelt(value)))),
            card.links.length &&
              h(
                "div",
                h("dt", "Links"),
                h(
                  "dd.row",
                  card.links.map(([title, href]) => h(href ? "a" : "span.missing", { href }, title)),
                ),
              ),
          ),
          h(
            "div.row",
            card.writable &&
              (entry.deleted
                ? button("Restore", () => restore(card), { icon: "undo", class: "primary" })
                : [
                    button("Edit", edit, { icon: "edit", class: "primary" }),
                    button("Put in the bin", () => bin(card), { icon: "bin" }),
                  ]),
            !entry.deleted && linkButton("On the map", addressOf("map", { entry: entry.id })),
            card.note_link && linkButton("Open in Obsidian", card.note_link),
            more,
          ),
        );
      show();
      return element;
    },
  );
}
