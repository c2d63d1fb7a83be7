// What a chat's playthrough has added to canon, and the chat that it continues.

import { get } from "../core/api.js";
import { fill, fillKeyed, h } from "../core/dom.js";
import { REST } from "../core/start.js";
import { canonBadge } from "../parts/card.js";
import { badge, button, empty, entryLink, field, folded, panel, select } from "../parts/controls.js";
import { differences } from "../parts/difference.js";
import { flattened, same } from "../parts/entry-fields.js";
import { continueChat, makeCanon, optionOf } from "../parts/playthroughs.js";

const UNSHOWN = new Set(["version", "updated_at", "deleted", "extras", "node_id"]);

/** @param {import("../core/router.js").Page} page @param {any} [chat] */
export async function memories(page, chat) {
  if (!chat) return page.add(empty("story", "No chat yet", "What a story adds to your books is listed here."));
  const [list, after, side] = [h("div.stack"), h("div"), h("div")];
  page.add(h("div.beside", h("div.stack", list, after), side));
  await page.watch(
    () => Promise.all([get(`${REST}/chats/${chat.id}/remembered`), get(`${REST}/chats`)]),
    (/** @type {any[][]} */ [remembered, chats]) => {
      const ids = remembered.map(({ entry }) => entry.id);
      fillKeyed(
        list,
        remembered,
        ({ entry }) => entry.id,
        (each) => drawMemory(chat.id, each),
      );
      fill(
        after,
        ids.length > 1 && button("Make all of it canon", () => makeCanon(chat.id, ids), { class: "primary" }),
        !ids.length && empty("story", "Nothing differs from canon", "What its replies record or change is listed here."),
      );
      fill(side, panel("Its playthrough", sequel(chats.find(({ id }) => id === chat.id) ?? chat, chats)));
    },
  );
}

/** @param {any} chat @param {any[]} chats */
function sequel(chat, chats) {
  const others = chats.filter(({ id }) => id !== chat.id);
  const forgotten = chat.after_id && !others.some(({ id }) => id === chat.after_id);
  const options = [["", "No other chat"], ...(forgotten ? [[chat.after_id, "A forgotten chat"]] : [])];
  const picker = select("after", [...options, ...others.map(optionOf)], { value: chat.after_id ?? "" });
  const save = () =>
    continueChat(
      chat,
      others.find(({ id }) => id === picker.value),
    );
  return [
    field("This chat continues", picker, "A sequel has that chat's memories, trackers, scene and story so far."),
    h("div", button("Save", save)),
  ];
}

/** @param {string} chat @param {any} remembered */
function drawMemory(chat, { entry, canon }) {
  const [was, now] = [canon ? flattened(canon) : {}, flattened(entry)];
  const fields = Object.keys(now)
    .filter((name) => (canon ? !UNSHOWN.has(name) : name === "content") && !same(was[name], now[name]))
    .map((name) => ({ name, before: was[name] ?? "", after: now[name] }));
  const label = entry.title || "Untitled";
  return h(
    "section.panel",
    { "aria-label": label },
    h(
      "div.row.apart",
      h(
        "div.row.tight",
        h("h2", entryLink(entry.id, label)),
        entry.deleted ? badge("in the bin", "bad") : canonBadge(canon ? "changed" : "new"),
      ),
      button("Make it canon", () => makeCanon(chat, [entry.id]), { class: "small" }),
    ),
    fields.length > 0 && folded("What differs", () => differences(fields), true),
    entry.kind === "memory" && entry.extras.sources && folded("Where the story says so", () => sourcesOf(entry)),
  );
}

/** @param {any} entry One of memory's, whose lines each rest on a message. */
const sourcesOf = ({ extras }) =>
  h(
    "ol.thread",
    Object.entries(extras.sources).map(([line, { quote }]) =>
      h("li", h("p", { dir: "auto" }, line), h("blockquote", { dir: "auto" }, quote)),
    ),
  );
