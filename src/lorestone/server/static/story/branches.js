// One path through a chat, with a choice wherever a swipe, an edit or a branch made another.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { addressOf, REST } from "../core/start.js";
import { count, shortened } from "../core/words.js";
import { chips, empty, folded, linkButton } from "../parts/controls.js";

/** @typedef {{id: string, parent_id: string | null, position: number, role: string, name: string, content: string}} Turn */

const LATEST_SHOWN = 6;

/** @param {import("../core/router.js").Page} page @param {any} [chat] */
export async function branches(page, chat) {
  if (!chat)
    return page.add(
      empty(
        "story",
        "No chat yet",
        "Swipes, edits and branches make a chat a tree. Memory follows whichever path you are on.",
        linkButton("Connect a chat", addressOf("connect"), "primary"),
      ),
    );
  /** @type {Map<string | null, string>} The turn that is followed from each, where it isn't the latest path's. */
  const followed = new Map();
  const list = h("ol.thread.branches");
  page.add(h("div.panel", h("p.muted", "Looking down another branch changes nothing in your story."), list));
  await page.watch(
    () => get(`${REST}/chats/${chat.id}`),
    (/** @type {{turns: Turn[], head_id: string}} */ { turns, head_id }) => {
      const after = Map.groupBy(turns, (turn) => turn.parent_id);
      const byId = new Map(turns.map((turn) => [turn.id, turn]));
      const latest = new Set();
      for (let turn = byId.get(head_id); turn; turn = byId.get(turn.parent_id ?? "")) latest.add(turn.id);
      const next = (/** @type {string | null} */ id) => {
        const options = after.get(id) ?? [];
        return (
          options.find((turn) => turn.id === followed.get(id)) ??
          options.find((turn) => latest.has(turn.id)) ??
          options.at(-1)
        );
      };
      const rivals = (/** @type {Turn} */ turn) => after.get(turn.parent_id) ?? [];
      const drawTurn = (/** @type {Turn} */ turn) =>
        h(
          "li",
          { class: latest.has(turn.id) ? "" : "left", "data-key": turn.parent_id },
          h(
            "div.row",
            h(
              "span.overline",
              `${turn.position} · ${turn.name || turn.role}`,
              !latest.has(turn.id) && " · left behind",
            ),
            rivals(turn).length > 1 &&
              chips(
                `Versions of turn ${turn.position}`,
                rivals(turn).map(({ id }, place) => [id, `Version ${place + 1}${latest.has(id) ? ", current" : ""}`]),
                turn.id,
                (id) => (followed.set(turn.parent_id, id), draw()),
              ),
          ),
          h("p.prose.text", { dir: "auto" }, shortened(turn.content, 700)),
        );
      const draw = () => {
        /** @type {Turn[]} */
        const path = [];
        for (let turn = next(null); turn; turn = next(turn.id)) path.push(turn);
        /** @type {(Turn | Turn[])[]} Straight stretches are folded away. */
        const parts = [];
        path.forEach((turn, place) => {
          const last = parts.at(-1);
          if (rivals(turn).length > 1 || place >= path.length - LATEST_SHOWN) parts.push(turn);
          else if (Array.isArray(last)) last.push(turn);
          else parts.push([turn]);
        });
        fill(
          list,
          parts.map((part) =>
            Array.isArray(part)
              ? h(
                  "li",
                  folded(count(part.length, "message"), () => h("ol.thread", part.map(drawTurn))),
                )
              : drawTurn(part),
          ),
        );
      };
      draw();
    },
  );
}
