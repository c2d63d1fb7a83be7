// The scene's state, and what one chat remembers beside its entries.

import { get, patch, put } from "../core/api.js";
import { fill, fillKeyed, h, release } from "../core/dom.js";
import { APP, REST } from "../core/start.js";
import { spelt, spoken } from "../core/words.js";
import { field, form, guarded, panel, submit, textarea } from "../parts/controls.js";
import { sendBasedOn } from "../parts/dialogs.js";
import { same } from "../parts/entry-fields.js";
import { controlFor } from "../parts/schema-controls.js";
import { tell } from "../shell/notices.js";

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
      panel("The scene", h("p.muted", "Entries with a gate go in only when this fits them."), scene, inChat),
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
    () => Promise.all([get(`${APP}/settings`), chat && get(`${REST}/chats/${chat.id}/memory`)]),
    ([settings, state]) => {
      fillKeyed(
        scene,
        [settings.filter((/** @type {any} */ each) => each.key.startsWith("scene."))],
        () => "scene",
        sceneForm,
      );
      if (!state) return;
      const facts = [
        ...Object.entries(state.scene),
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

/** @param {any[]} settings */
function sceneForm(settings) {
  const controls = settings.map((setting) => {
    const control = controlFor(setting.schema, setting.campaign ?? setting.codex ?? setting.default, {
      name: setting.key,
    });
    return { ...setting, ...control, first: control.read() };
  });
  const element = guarded(
    form(
      async () => {
        await patch(
          `${REST}/settings`,
          Object.fromEntries(
            controls.filter(({ read, first }) => !same(read(), first)).map(({ key, read }) => [key, read()]),
          ),
        );
        release(element);
        tell("The scene is set.");
      },
      controls.map((each) => field(spoken(each.key.split(".")[1]), each.element, each.help)),
      h("div", submit("Set the scene")),
    ),
  );
  return h("div", element);
}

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
