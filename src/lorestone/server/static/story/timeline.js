// The recaps in the order that they were written, and the arcs that they fall into.

import { get, post } from "../core/api.js";
import { fill, h, prose } from "../core/dom.js";
import { addressOf, APP, playthrough, REST } from "../core/start.js";
import { count, entries, hueOf } from "../core/words.js";
import { badge, button, empty, entryLink, field, input, panel, when } from "../parts/controls.js";
import { ask } from "../parts/dialogs.js";
import { memorySwitch } from "../parts/memory.js";
import { reportOn } from "../parts/passes.js";

/** @param {import("../core/router.js").Page} page @param {any} [chat] */
export async function timeline(page, chat) {
  const [progress, recaps, side] = [h("div"), h("section.panel", { "aria-label": "Recaps" }), h("div.stack")];
  const write = async () => {
    const focus = field(
      "Give most room to",
      input("focus"),
      "It may be empty. The scribe's model recaps what has no recap yet.",
    );
    const job = await ask("Write a recap", focus, "Write", (values) =>
      post(`${REST}/scribe`, { chat_id: chat.id, ...values }),
    );
    if (job) await reportOn(job, progress);
  };
  const writing = () => chat && button("Write a recap", write, { icon: "scribe" });
  page.add(progress, h("div.beside", recaps, h("div.stack", h("section.panel", await memorySwitch(page, chat?.id)), side)));
  const load = async () => {
    const [story, told, settings, chats] = await Promise.all([
      get(`${REST}/story`),
      chat ? get(`${REST}/scribe/story`, { chat_id: chat.id }) : { text: "" },
      get(`${REST}/settings`),
      get(`${REST}/chats`),
    ]);
    const own = story.recaps.filter(
      (/** @type {any} */ entry) => !entry.recap?.chat_id || entry.recap.chat_id === chat?.id,
    );
    const shown = playthrough() && (chat.after_id || chat.fork_id) ? story.recaps : own;
    return {
      arcs: story.arcs,
      shown,
      soFar: told.text,
      due:
        settings["scribe.enabled"] &&
        !settings["memory.enabled"] &&
        untold(
          chats.find((/** @type {any} */ each) => each.id === chat?.id),
          chat?.after_id ? own : shown,
        ),
      every: settings["scribe.every"],
      html: await post(`${APP}/markdown`, { texts: shown.map((/** @type {any} */ entry) => entry.content) }),
    };
  };
  await page.watch(load, ({ arcs, shown, soFar, due, every, html }) => {
    fill(
      recaps,
      shown.length
        ? [
            h(
              "ol.thread.timeline",
              shown.map((/** @type {any} */ entry, /** @type {number} */ place) => drawRecap(entry, html[place])),
            ),
            h("div", writing()),
          ]
        : empty(
            "story",
            "No recaps yet",
            "With memory on, each scene gets one, so that a long story keeps its past.",
            writing(),
          ),
    );
    fill(
      side,
      due && panel("The next recap", h("p", `${due} no recap yet. The scribe writes one for every ${every}.`)),
      panel(
        "Arcs",
        arcs.length
          ? h(
              "ul.choices",
              arcs.map((/** @type {any} */ arc) =>
                h(
                  "li",
                  h(
                    "a",
                    { href: addressOf("codex", { thread: arc.name }) },
                    h("span.kind", { "--hue": hueOf(arc.name) }, arc.name),
                    h("small", entries(arc.entry_ids.length)),
                  ),
                ),
              ),
            )
          : h("p.muted", "Entries and recaps that share a thread make an arc."),
      ),
      soFar &&
        panel("The story so far", h("small", "As the writer is told it."), h("p.prose.text", { dir: "auto" }, soFar)),
    );
  });
}

/** @param {any} chat @param {any[]} recaps */
function untold(chat, recaps) {
  const told = recaps.filter(({ recap }) => recap?.chat_id).map(({ recap }) => (recap.last ?? -1) + 1);
  return chat && count(Math.max(chat.length - Math.max(0, ...told), 0), "message has", "messages have");
}

/** @param {any} entry @param {string} html */
function drawRecap({ id, title, thread, recap, created_at }, html) {
  return h(
    "li",
    { "--hue": hueOf(thread) },
    h("h2", entryLink(id, title || "A recap")),
    h(
      "div.row.tight",
      thread && h("span.kind", thread),
      recap && recap.level !== "scene" && badge(recap.level, "good"),
      ["major", "critical"].includes(recap?.significance) && badge(recap.significance, "warn"),
      h(
        "small",
        recap?.first != null && `messages ${recap.first} to ${recap.last} · `,
        recap?.characters.length && `${recap.characters.join(", ")} · `,
        when(created_at),
      ),
    ),
    prose(html),
  );
}
