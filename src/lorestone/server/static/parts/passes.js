// Starting a pass over the lore or the story, and saying what it came to.

import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { REST, withQuery } from "../core/start.js";
import { seeThrough } from "../shell/jobs.js";
import { tell } from "../shell/notices.js";
import { checkbox, field, folded, input, Refusal, select } from "./controls.js";
import { ask } from "./dialogs.js";
import { worded } from "./messages.js";

/** @type {Record<string, {name: string, about: string, takes: "chat" | "book" | "file"}>} */
const PASSES = {
  suggestions: {
    name: "Suggest entries",
    about: "For what a chat has and the lore lacks. It needs no model.",
    takes: "chat",
  },
  review: { name: "Review the lore", about: "Duplicates and gaps. With a model, contradictions too.", takes: "book" },
  keys: { name: "Improve keys", about: "Keys that fire too often, or never. It needs no model.", takes: "book" },
  summaries: { name: "Write summaries", about: "For entries that have none.", takes: "book" },
  ingest: {
    name: "Read a manuscript",
    about: "Entries and recaps from a chat log, Markdown, text or DOCX.",
    takes: "file",
  },
  check: { name: "Check continuity", about: "Where a chapter or a chat log contradicts the lore.", takes: "file" },
};

/** @param {{id: string}} job @param {Element} place Shows its progress, then its report. */
export async function reportOn(job, place) {
  const { state, result } = await seeThrough(job.id, place);
  if (state === "cancelled") return tell("Stopped.");
  const remarks = result.findings.filter((/** @type {any} */ each) => !each.item_id);
  fill(
    place,
    h(
      "div.notice.stack.tight",
      { role: "status" },
      h("p", worded(result.done)),
      h(
        "ul.warnings",
        result.warnings.map((/** @type {string} */ warning) => h("li", worded(warning))),
      ),
      remarks.length > 0 &&
        folded(`Remarks that need no decision: ${remarks.length}`, () =>
          h(
            "ol.thread",
            remarks.map((/** @type {any} */ each) => h("li", h("strong", each.title), each.reason)),
          ),
        ),
    ),
  );
}

/** @param {Element} place */
export async function askForPass(place) {
  const [books, chats] = await Promise.all([get(`${REST}/books`), get(`${REST}/chats`)]);
  const inputs = {
    chat: chats.length
      ? field(
          "Chat",
          select(
            "chat",
            chats.map((/** @type {any} */ each) => [each.id, each.title]),
          ),
        )
      : h("p.muted", "This campaign has no chat yet."),
    book: h(
      "div.fields",
      field("Book", select("book", [["", "All"], ...books.map((/** @type {any} */ each) => [each.id, each.name])])),
    ),
    file: field("File", input("file", { type: "file" })),
  };
  const synonyms = field("Ask a model for synonyms too", checkbox("model"), "One call for each entry.");
  const single = field("Only this entry", input("entry"), "Its title. It may be empty.");
  const show = (/** @type {string} */ pass) => {
    for (const [takes, element] of Object.entries(inputs)) element.hidden = takes !== PASSES[pass].takes;
    synonyms.hidden = pass !== "keys";
    single.hidden = !["keys", "summaries"].includes(pass);
  };
  const first = chats.length ? "suggestions" : "review";
  const choices = Object.entries(PASSES).map(([value, { name, about }]) =>
    h(
      "label.option",
      h("input", { type: "radio", name: "pass", value, checked: value === first, onchange: () => show(value) }),
      h("strong", name),
      h("small", about),
    ),
  );
  show(first);
  const job = await ask(
    "Look for work",
    [h("div.pair", choices), Object.values(inputs), single, synonyms],
    "Start",
    ({ pass, chat, book, entry, file, model }) => {
      const route = `${REST}/${pass}`;
      if (PASSES[pass].takes === "chat") return post(route, { chat_id: chat });
      if (PASSES[pass].takes === "book")
        return post(route, {
          book: book || null,
          ...(!single.hidden && { entry: entry || null }),
          ...(pass === "keys" && { model: Boolean(model) }),
        });
      if (!file.name) throw new Refusal("Choose the file to read.");
      return post(withQuery(route, { name: file.name }), file);
    },
  );
  if (job) await reportOn(job, place);
}
