// Where the story has been and where it stands, in five views.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { go } from "../core/router.js";
import { addressOf, REST } from "../core/start.js";
import { shortened } from "../core/words.js";
import { button, iconButton, select } from "../parts/controls.js";
import { keepsChatsApart } from "../parts/playthroughs.js";
import { branches } from "../story/branches.js";
import { forget, showForgotten } from "../story/forgetting.js";
import { memories } from "../story/memories.js";
import { notebooks } from "../story/notebooks.js";
import { timeline } from "../story/timeline.js";
import { trackers } from "../story/trackers.js";

const VIEWS = [
  { view: "timeline", label: "Timeline", draw: timeline },
  { view: "trackers", label: "Trackers", draw: trackers },
  { view: "memories", label: "Memories", draw: memories },
  { view: "notebooks", label: "Scene and notebooks", draw: notebooks },
  { view: "branches", label: "Branches", draw: branches },
];

/** @param {import("../core/router.js").Page} page */
export default async function story(page) {
  const shown = VIEWS.find(({ view }) => view === page.query.get("view")) ?? VIEWS[0];
  const [chats, binned] = await Promise.all([get(`${REST}/chats`), get(`${REST}/binned-chats`)]);
  const chat = chats.find((/** @type {any} */ each) => each.id === page.query.get("chat")) ?? chats[0];
  const apart = await keepsChatsApart();
  if (chat || page.query.has("playthrough"))
    page.remember({ view: page.query.get("view"), chat: chat?.id, playthrough: apart && chat?.id });
  const picker = select(
    "chat",
    chats.map((/** @type {any} */ each) => [each.id, `${shortened(each.title, 36)} (${each.length})`]),
    {
      value: chat?.id,
      "aria-label": "Chat",
      onchange: () => go(addressOf("story", { view: shown.view, chat: picker.value })),
    },
  );
  page.head(
    "Story",
    "Where it has been, and where it stands.",
    binned.length > 0 && button("Forgotten chats", () => showForgotten(page, binned)),
    chat &&
      (apart || shown.view !== "trackers") && [picker, iconButton("bin", "Forget this chat", () => forget(page, chat))],
  );
  page.add(
    h(
      "nav.tabs",
      { "aria-label": "Views" },
      VIEWS.map(({ view, label }) =>
        h(
          "a",
          { href: addressOf("story", { view, chat: chat?.id }), "aria-current": view === shown.view ? "page" : null },
          label,
        ),
      ),
    ),
  );
  await shown.draw(page, chat);
}
