// Forgetting a chat, and the bin that it goes to.

import { get, post, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { addressOf, REST, withQuery } from "../core/start.js";
import { entries } from "../core/words.js";
import { button, checkbox, field, when } from "../parts/controls.js";
import { ask, confirmed, openDialog } from "../parts/dialogs.js";

/** @typedef {{id: string, title: string, updated_at: string}} Chat */

const NAMED = 8;

/** @param {string} verb @param {string[]} titles */
const told = (verb, titles) =>
  titles.length > 0 &&
  h(
    "p",
    { dir: "auto" },
    `Its replies ${verb} ${entries(titles.length)}: ${titles.slice(0, NAMED).join(", ")}`,
    titles.length > NAMED ? ` and ${titles.length - NAMED} more.` : ".",
  );

/** @param {import("../core/router.js").Page} page @param {Chat} chat */
export async function forget(page, chat) {
  const { recorded, changed } = await get(`${REST}/chats/${chat.id}/writes`);
  const keep = checkbox("keep_writes", true);
  await ask(
    `Forget ${chat.title}?`,
    [
      h("p", "Lorestone's copy goes to Forgotten chats, and leaves the feed. Your chat client keeps its own."),
      told("recorded", recorded),
      told("changed", changed),
      recorded.length + changed.length > 0 &&
        field(
          "Keep what it wrote",
          keep,
          "Kept, its sequels still have it. Otherwise what it recorded goes to the bin, and its changes are taken back.",
        ),
    ],
    "Forget",
    () =>
      page.leave(
        () => remove(withQuery(`${REST}/chats/${chat.id}`, { keep_writes: String(keep.checked) })),
        addressOf("story", { view: page.query.get("view") }),
      ),
    "danger",
  );
}

/** @param {import("../core/router.js").Page} page @param {Chat[]} chats */
export function showForgotten(page, chats) {
  /** @param {() => Promise<unknown>} work @param {string} [chat] The one to show afterwards. */
  const finish = (work, chat) => {
    dialog.close();
    return page.leave(work, addressOf("story", { view: page.query.get("view"), chat }));
  };
  const erase = async (/** @type {Chat} */ chat) =>
    (await confirmed(`Erase ${chat.title}?`, "Its messages go for good. The lore stays as it is.", "Erase")) &&
    finish(() => remove(`${REST}/binned-chats/${chat.id}`));
  const dialog = openDialog(
    "Forgotten chats",
    chats.map((chat) =>
      h(
        "div.row.apart",
        { role: "group", "aria-label": chat.title },
        h("span", { dir: "auto" }, chat.title, h("br"), h("small", "Forgotten ", when(chat.updated_at))),
        h(
          "div.row.tight",
          button("Restore", () => finish(() => post(`${REST}/binned-chats/${chat.id}/restore`), chat.id)),
          button("Erase", () => erase(chat), { class: "danger" }),
        ),
      ),
    ),
  );
}
