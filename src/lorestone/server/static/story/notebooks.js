// The scene's state, and what one chat remembers beside its entries.

import { get, put } from "../core/api.js";
import { fill, fillKeyed, h, release } from "../core/dom.js";
import { REST } from "../core/start.js";
import { spelt, spoken } from "../core/words.js";
import { form, guarded, panel, submit, textarea } from "../parts/controls.js";
import { sendBasedOn } from "../parts/dialogs.js";
import { controlFor } from "../parts/schema-controls.js";
import { tell } from "../shell/notices.js";
import { sceneForm, sceneOf } from "./scene.js";

const orNull = (/** @type {object} */ schema) => ({ anyOf: [schema, { type: "null" }] });
const PLACEMENT = {
  properties: {
    position: orNull({ enum: ["system", "last_user", "at_depth"] }),
    depth: orNull({ type: "integer", minimum: 0 }),
    role: orNull({ enum: ["system", "user", "assistant"] }),
  },
};

/** @param {import("../core/router.js").Page} page @param {any} [chat] */
export async function notebooks(page, chat) {
  const [scene, inChat, authors, models] = [h("div"), h("div.stack"), h("div"), h("div.stack")];
  page.add(
    h(
      "div.pair.desk",
      panel(
        "The scene",
        h("p.muted", "The writer reads it before every reply, and entries with a gate go in only when it fits them."),
        scene,
        inChat,
      ),
      h(
        "div.stack",
        panel(
          "Your notebook",
          h(
            "p.muted",
            chat ? "The writer reads it before every reply of this chat." : "Each chat has one. None has begun yet.",
          ),
          authors,
        ),
        chat && panel("The model's notebook", models),
      ),
    ),
  );
  await page.watch(
    () => Promise.all([sceneOf(chat?.id), chat && get(`${REST}/chats/${chat.id}/memory`)]),
    ([now, state]) => {
      fillKeyed(
        scene,
        [now],
        () => "scene",
        (each) => sceneForm(each, chat?.id),
      );
      if (!state) return;
      const facts = [
        ["Pinned", Object.values(state.pins)],
        ["Blocked", Object.values(state.blocks)],
      ].filter(([, values]) => values.length);
      fill(inChat, facts.length > 0 && [h("h3", "Set by commands in this chat"), listed(facts)]);
      fillKeyed(
        authors,
        [state.authors_notebook],
        () => "notebook",
        (notebook) => authorsForm(notebook, chat.id),
      );
      const notes = Object.entries(state.notebook);
      fill(
        models,
        notes.length
          ? listed(notes)
          : h("p.muted", "Its private notes on this chat appear here, once it has tools or memory."),
      );
    },
  );
}

/** @param {any[][]} pairs */
const listed = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => h("div", h("dt", spoken(name)), h("dd.text", { dir: "auto" }, spelt(value)))),
  );

/** @param {any} notebook @param {string} chatId */
function authorsForm(notebook, chatId) {
  const placement = controlFor(PLACEMENT, notebook, { name: "placement", unset: "inherited" });
  const text = textarea("text", {
    value: notebook.text,
    "aria-label": "Your notebook",
    placeholder: "Keep the pace slow. The mayor is lying.",
  });
  const element = guarded(
    form(
      async () => {
        const route = `${REST}/chats/${chatId}/authors-notebook`;
        const saved = await sendBasedOn(notebook, (based) =>
          put(route, { text: text.value, ...placement.read(), ...based }),
        );
        release(element);
        const undo = () => put(route, { ...notebook, base: saved.authors_notebook });
        tell("Your notebook is saved.", { label: "Undo", work: undo });
      },
      text,
      h("details", h("summary", "Where it goes"), placement.element),
      h("div", submit("Save the notebook")),
    ),
  );
  return h("div", element);
}
