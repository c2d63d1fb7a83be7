/** What a reply was given and what it did: the button on each reply, and the feed. */

import { ask } from "./server.js";
import { campaign, settings, tavern } from "./settings.js";

let standing = new Set();

/** Text is only ever added as text. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Gives each reply that has a trace its button. */
export function markReplies() {
  const { chat } = tavern();
  for (const row of document.querySelectorAll("#chat .mes")) {
    row.querySelector(".lorestone-used")?.remove();
    const noted = chat[row.getAttribute("mesid")]?.extra?.lorestone;
    if (!noted || !settings().gems) continue;
    const className = "mes_button lorestone-used fa-solid fa-gem interactable";
    row.querySelector(".mes_buttons").prepend(
      make("div", { className, title: "Lore used", role: "button", tabIndex: 0, onclick: () => showUsed(row) }),
    );
  }
}

/** Each warning is shown once in a run of replies that have it, whatever its numbers. */
export async function showWarnings({ id, campaign }) {
  if (!settings().warnings) return;
  const { warnings } = await ask("GET", `/turns/${id}`, { query: { campaign } });
  const gist = (warning) => warning.replace(/\d+/g, "");
  for (const warning of warnings) {
    if (!standing.has(gist(warning))) toastr.warning(warning, "Lorestone", { escapeHtml: true });
  }
  standing = new Set(warnings.map(gist));
}

async function showUsed(row) {
  const { chat, callGenericPopup, POPUP_TYPE } = tavern();
  const rounds = roundsOf(chat, Number(row.getAttribute("mesid")));
  const content = make("div", { className: "lorestone-report" }, make("h3", {}, "Lore used"));
  try {
    const used = await Promise.all(rounds.map(({ id, campaign }) => ask("GET", `/turns/${id}`, { query: { campaign } })));
    content.append(...inFull({ ...used.at(-1), tools: used.flatMap((each) => each.tools) }));
  } catch (error) {
    content.append(make("p", {}, error.message));
  }
  await callGenericPopup(content, POPUP_TYPE.TEXT, "", { allowVerticalScrolling: true });
}

function roundsOf(chat, number) {
  const noted = chat[number].extra.lorestone;
  return [...(noted.earlier ?? []).map((id) => ({ ...noted, id })), noted];
}

function inFull({ entries, note_links, tools, warnings }) {
  const item = (title, note) => make("li", {}, make("b", {}, title), " ", make("small", {}, note));
  const titleOf = ({ entry_id, title }) => (note_links[entry_id] ? make("a", { href: note_links[entry_id] }, title) : title);
  return [
    entries.length
      ? make("ul", {}, ...entries.map((each) => item(titleOf(each), `${each.reasons.join("; ")} · ${each.tokens} tokens`)))
      : make("p", {}, "This reply had no lore."),
    ...(tools.length ? [make("h4", {}, "Tools"), make("ul", {}, ...tools.map((use) => item(use.tool, outcome(use))))] : []),
    ...warnings.map((warning) => make("p", { className: "lorestone-warning" }, warning)),
  ];
}

function outcome(use) {
  if (use.written.length) return `wrote ${use.written.map((each) => each.title).join(", ")}`;
  return use.failed ? use.result.slice(0, 160) : Object.values(use.arguments).flat().join(", ").slice(0, 160);
}

/** @param {HTMLElement} list */
export async function fillFeed(list) {
  const turns = await ask("GET", "/turns", { query: { campaign: campaign(), character: tavern().name2 } });
  const rows = turns.map((turn) =>
    make(
      "li",
      {},
      make("small", {}, `${new Date(turn.created_at).toLocaleTimeString()} · ${turn.generation}`),
      make("div", {}, turn.entries.map((each) => each.title).join(", ") || "No lore"),
      ...turn.tools.map((use) => make("div", { className: "lorestone-tool" }, `${use.tool}: ${outcome(use)}`)),
    ),
  );
  list.replaceChildren(...(rows.length ? rows : [make("li", {}, "No turn yet.")]));
}
