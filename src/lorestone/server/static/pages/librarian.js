// A conversation with the librarian, and the entry that it is drafting beside it.

import { get, isConflict, messageOf, patch, post, remove } from "../core/api.js";
import { fill, fillKeyed, h, release } from "../core/dom.js";
import { go } from "../core/router.js";
import { addressOf, REST } from "../core/start.js";
import { shortened } from "../core/words.js";
import { attempt, button, entryLink, form, guarded, iconButton, panel, select, submit } from "../parts/controls.js";
import { confirmed, sendBasedOn } from "../parts/dialogs.js";
import { entryFields } from "../parts/entry-fields.js";
import { talkView } from "../parts/talk.js";
import { tell } from "../shell/notices.js";

const ROUTE = `${REST}/librarian`;
const BLANK = { messages: [], secrets_read: [], draft: { entry_id: null, fields: {} } };

/** @param {string} id */
const bringBack = async (id) => go(addressOf("librarian", { talk: (await post(`${ROUTE}/${id}/restore`)).id }));

/** @param {import("../core/router.js").Page} page */
export default async function librarian(page) {
  let id = page.query.get("talk") ?? "";
  /** Hands what was typed in the draft to the server, so that the librarian sees it. */
  let keepTyping = async () => {};
  const [picker, draft, warning] = [h("div.row.tight"), h("div"), h("div")];
  // A conversation is stored only once there is something in it.
  const route = async () => {
    id ||= (await post(ROUTE, {})).id;
    page.remember({ talk: id });
    return `${ROUTE}/${id}`;
  };
  const talk = talkView(
    "Ask the librarian",
    h(
      "p.muted",
      "Say what the entry should cover, or ask what the lore says of something. The librarian looks it up, and writes a draft.",
    ),
    async (message, signal) => {
      await keepTyping();
      await post(`${await route()}/messages`, { message }, signal);
      await reload();
    },
  );
  const forget = async () => {
    if (
      !(await confirmed(
        "Delete this conversation?",
        "Its draft goes with it. An entry that was saved from it stays. You can undo it.",
        "Delete",
      ))
    )
      return;
    const gone = id;
    await page.leave(() => remove(`${ROUTE}/${gone}`), addressOf("librarian"));
    tell("The conversation is deleted.", { label: "Undo", work: () => bringBack(gone) });
  };
  page.head("The librarian", h("a", { href: addressOf("inbox") }, "Back to the inbox"), picker);
  page.add(
    h("div.pair.desk", h("section.panel", { "aria-label": "Librarian" }, talk.element), panel("Draft", warning, draft)),
  );

  const reload = await page.watch(
    () => Promise.all([get(ROUTE), id, get(ROUTE, { deleted: true })]),
    async ([every, shown, deleted]) => {
      const current = every.find((/** @type {any} */ each) => each.id === shown) ?? BLANK;
      if (current === BLANK && shown === id) id = "";
      const options = [
        ["", "A new conversation"],
        ...every.map((/** @type {any} */ each) => [each.id, shortened(each.title || "Untitled", 40)]),
        ...deleted.map((/** @type {any} */ each) => [
          each.id,
          `Bring back: ${shortened(each.title || "Untitled", 28)}`,
        ]),
      ];
      const open = (/** @type {string} */ chosen) =>
        deleted.some((/** @type {any} */ each) => each.id === chosen)
          ? bringBack(chosen)
          : go(addressOf("librarian", { talk: chosen }));
      fill(
        picker,
        options.length > 1 &&
          select("talk", options, {
            value: id,
            "aria-label": "Conversation",
            onchange: (/** @type {any} */ event) => attempt(picker, () => open(event.target.value)),
          }),
        id && iconButton("bin", "Delete this conversation", forget),
      );
      fill(
        warning,
        current.as_of && h("p.muted", `The librarian sees the story as of ${current.as_of}. What it adds holds from there on.`),
        current.secrets_read.length > 0 &&
          h(
            "p.notice.warn",
            `The librarian has read secrets, which the draft may repeat: ${current.secrets_read.join(", ")}.`,
          ),
      );
      const made = await draftForm(current, route);
      fillKeyed(
        draft,
        [[current.draft, current.revises]],
        () => "draft",
        () => ((keepTyping = made.keepTyping), h("div", made.element)),
      );
      await talk.show(current.messages);
    },
  );
}

/** @param {any} conversation @param {() => Promise<string>} route */
async function draftForm({ draft, revises, item_id, as_of }, route) {
  const base = draft.entry_id && (await get(`${REST}/entries/${draft.entry_id}?as_of=${encodeURIComponent(as_of)}`));
  const item = item_id && (await get(`${REST}/inbox/${item_id}`).catch(() => null));
  const bins = item?.state === "open" && item.changes[0]?.entry_id === draft.entry_id ? item.bins : [];
  const fields = await entryFields({ ...base, ...draft.fields });
  const keepTyping = async () => {
    if (element.hasAttribute("data-unsaved"))
      await sendBasedOn(fields.base, async (based) =>
        patch(`${await route()}/draft`, { fields: fields.changes(), ...based }),
      );
    release(element);
  };
  const save = async () => {
    await keepTyping();
    try {
      const entry = await post(`${await route()}/save`);
      tell(`${entry.title} is in the codex.`, { label: "Open", work: () => go(addressOf("entry", { id: entry.id })) });
    } catch (error) {
      if (!(isConflict(error) && draft.entry_id)) throw error;
      if (
        !(await confirmed(
          "Save over the newer version?",
          `${messageOf(error)} Saving keeps what was changed there, except where the draft changes the same. That version stays in its history.`,
          "Save over it",
        ))
      )
        return;
      await patch(`${await route()}/draft`, { rebase: true });
      await save();
    }
  };
  const element = guarded(
    form(
      save,
      base &&
        h(
          "p.muted",
          "It revises ",
          entryLink(base.id, base.title),
          revises === base.id ? "." : ". Under another title it is a new entry.",
        ),
      bins.length > 0 && h("p", `Saving also puts these in the bin: ${bins.join(", ")}.`),
      fields.element,
      h(
        "div.row",
        submit("Save to the codex"),
        button("Keep as a draft", async () => (await keepTyping(), tell("The draft is kept."))),
      ),
    ),
  );
  return { element, keepTyping };
}
