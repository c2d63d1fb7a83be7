// Parts of a trace that the feed, the playground and the talks with a model all show.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { addressOf, REST } from "../core/start.js";
import { count, percent } from "../core/words.js";
import { tell } from "../shell/notices.js";
import { badge, button, entryLink, folded, verbatim } from "./controls.js";
import { worded } from "./messages.js";

/** @typedef {{entry_id: string, title: string, chosen: boolean, reasons: string[], relevance: number, tokens: number, in_part?: boolean, place?: string}} Verdict */
/** @typedef {{text: string, speaker: string, ago: number, reasons: string[]}} Passage */

/** The most relevant first. @param {any} trace @param {boolean} chosen @returns {Verdict[]} */
export const verdictsOf = (trace, chosen) =>
  Object.values(trace.verdicts)
    .filter((each) => each.chosen === chosen)
    .sort((one, other) => other.relevance - one.relevance);

/** @param {any} trace @returns {number} */
export const millisecondsOf = (trace) => Object.values(trace.milliseconds).reduce((sum, each) => sum + each, 0);

/** Each entry's share of the lore's tokens. @param {Verdict[]} sent */
export function tokenBar(sent) {
  const hue = (/** @type {number} */ place) => (175 + place * 47) % 360;
  const total = sent.reduce((sum, each) => sum + each.tokens, 0);
  if (!sent.length) return h("p.muted", "No lore went in.");
  return h(
    "div.stack.tight",
    h(
      "div.tokens",
      { role: "img", "aria-label": count(total, "token") },
      sent.map((each, place) =>
        h("span", {
          "--hue": hue(place),
          "--tokens": each.tokens,
          title: `${each.title}: ${count(each.tokens, "token")}`,
        }),
      ),
    ),
    h(
      "ul.legend",
      sent.map((each, place) =>
        h(
          "li",
          { "--hue": hue(place) },
          h("a", { href: addressOf("entry", { id: each.entry_id }), dir: "auto" }, each.title),
          h("small", `${each.tokens}${each.in_part ? ", in part" : ""}`),
        ),
      ),
      h("li.total", `${count(total, "token")} in entries`),
    ),
  );
}

/** @param {Verdict} verdict @param {import("../core/dom.js").Child} [mark] */
export const verdictLines = (verdict, mark = badge(verdict.chosen ? "in" : "out", verdict.chosen ? "good" : "")) => [
  h(
    "div.row.tight",
    entryLink(verdict.entry_id, verdict.title),
    mark,
    verdict.place && !verdict.title.includes(verdict.place) && badge(verdict.place),
    verdict.in_part && badge("in part"),
    verdict.relevance > 0 && h("span.relevance", { "--share": verdict.relevance }, percent(verdict.relevance)),
  ),
  h("small", worded(verdict.reasons.join(" · "))),
];

/** The oldest messages of a request, which made room for the rest. @param {any} gone */
export const leftOut = (gone) =>
  gone &&
  h(
    "small",
    { dir: "auto" },
    `Left out to make room: the oldest ${count(gone.messages, "message")}, about ${count(gone.tokens, "token")}, `,
    `from “${gone.first}” to “${gone.last}”. Recall can bring them back. `,
    worded(`The model's context is ${count(gone.context, "token")}, according to ${gone.source}.`),
  );

/** What was recalled of the messages that had left the prompt. @param {Passage[]} past */
export const recalledPast = (past) =>
  past.length > 0 &&
  h(
    "div.stack.tight",
    h("small", "Recalled from earlier in the chat"),
    past.map(({ text, speaker, ago, reasons }) =>
      h(
        "blockquote",
        { dir: "auto", title: reasons.join(" · ") },
        h("span.overline", `${speaker}, ${count(ago, "message")} ago`),
        " ",
        text,
      ),
    ),
  );

/** Each entry that was written, with a way to take it back. @param {{entry_id: string, title: string, version: number}[]} written @param {boolean} [swiped] Their reply is no longer in the story. */
export const writes = (written, swiped) =>
  written.map(({ entry_id, title, version }) => {
    if (swiped) return h("div.row.tight.write", badge("went with this reply"), title);
    const undo = button(
      "Undo",
      async () => {
        await post(`${REST}/undo`, { written: [{ entry_id, title, version }] });
        undo.replaceWith(badge("undone"));
        tell(`The write to ${title} is undone.`);
      },
      { icon: "undo", class: "small", "aria-label": `Undo the write to ${title}` },
    );
    // If the history can't be read, the button stays, and says so when it is pressed.
    get(`${REST}/entries/${entry_id}/history`).then(
      (/** @type {any[]} */ revisions) =>
        revisions.some(({ note }) => note === `undid version ${version}`) && undo.replaceWith(badge("undone")),
      () => {},
    );
    return h(
      "div.row.tight.write",
      badge(version === 1 ? "recorded" : "changed", "warn"),
      entryLink(entry_id, title),
      undo,
    );
  });

/** @param {any} use */
export const toolCall = (use) =>
  folded([h("code", use.tool), h("span.muted", ` by the ${use.caller} `), use.failed && badge("failed", "bad")], () => [
    verbatim(JSON.stringify(use.arguments, null, 2), "Arguments"),
    verbatim(use.result, "Result"),
  ]);
