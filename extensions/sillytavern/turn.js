/** One reply: asking for its lore, running its tool calls, and telling the server what was written. */

import { takeOver } from "./books.js";
import { inject } from "./injection.js";
import { lendModel } from "./memory.js";
import { ask } from "./server.js";
import { campaign, settings, tavern } from "./settings.js";
import { showWarnings } from "./showing.js";

const TYPES = ["swipe", "regenerate", "continue", "impersonate", "quiet"];

/** The reply that is being written. */
let underWay = null;
/** The ids of its rounds of tool calls so far. */
let rounds = [];
let toolNames = [];
let hasComplained = false;

/** SillyTavern awaits this before it builds each prompt. Changes to `chat` hold for that prompt alone. */
export async function intercept(chat, context, abort, type) {
  const makesATurn = !["impersonate", "quiet"].includes(type);
  if (makesATurn) await tell("");
  const story = chat.filter((message) => !message.is_system && !isBlank(message.mes));
  const briefed = settings().enabled ? await brief(chat, story, context, type) : null;
  inject(briefed?.blocks ?? []);
  takeOver(briefed?.books ?? []);
  if (makesATurn) offerTools(briefed);
  if (!briefed?.id) return;
  const said = briefed.answer || briefed.notice;
  if (said) toastr.info(said.replace(/^\[Lorestone] /, ""), "Lorestone", { timeOut: 12_000, escapeHtml: true });
  if (briefed.answer) {
    abort(true);
    if (briefed.borrows) lendModel({ campaign: briefed.campaign });
    if (tavern().chat.at(-1).is_user) await tavern().deleteMessage(tavern().chat.length - 1);
    return;
  }
  for (const [number, mes] of Object.entries(briefed.rewrites)) {
    chat.splice(chat.indexOf(story[number]), 1, ...(mes ? [{ ...story[number], mes }] : []));
  }
  if (!makesATurn) return;
  underWay = { ...briefed, earlier: isToolRound(chat) ? rounds : [] };
  rounds = [...underWay.earlier, briefed.id];
}

/** A swipe starts with a copy of the last one's notes, so each reply's are set or taken away. */
export async function onReply(number, type) {
  const message = tavern().chat[number];
  if (!message || ["first_message", "command", "extension"].includes(type)) return;
  const { id, reply, campaign, earlier } = underWay ?? {};
  for (const notes of [message, message.swipe_info?.[message.swipe_id]]) {
    if (notes) notes.extra = { ...notes.extra, lorestone: id && { id, reply, campaign, earlier } };
  }
  await tell(isBlank(message.mes) ? "" : message.mes);
  if (id) showWarnings({ id, campaign }).catch(console.warn);
}

async function brief(chat, story, context, type) {
  const { name1, name2, chatMetadata, uuidv4, canPerformToolCalls } = tavern();
  // A branch inherits it, and so stays a branch of the same chat.
  chatMetadata.lorestone_chat ??= uuidv4();
  const body = {
    campaign: campaign(),
    chat: chatMetadata.lorestone_chat,
    after: String(chatMetadata.variables?.loreAfter ?? ""),
    type: TYPES.includes(type) ? type : "normal",
    character: name2,
    user: name1,
    reply: story.findLast((message) => roleOf(message) === "assistant")?.extra?.lorestone?.reply ?? "",
    messages: story.map((message) => ({ role: roleOf(message), content: message.mes, name: message.name })),
    context: Math.max(Math.floor(context) || 0, 0),
    lends: true,
    tools: canPerformToolCalls(type),
    tool_round: isToolRound(chat),
  };
  try {
    const briefed = await ask("POST", "/turns", { body });
    hasComplained = false;
    return briefed;
  } catch (error) {
    if (!hasComplained) toastr.warning(`The chat goes on without it. ${error.message}`, "Lorestone", { escapeHtml: true });
    hasComplained = true;
    return null;
  }
}

async function tell(text) {
  const turn = underWay;
  underWay = null;
  // If this is lost, the next turn shows the server the reply.
  if (turn) await ask("PUT", `/turns/${turn.id}/reply`, { body: { text } }).catch(console.warn);
  if (turn?.borrows) lendModel({ campaign: turn.campaign });
}

function offerTools(briefed) {
  const { registerFunctionTool, unregisterFunctionTool } = tavern();
  toolNames.forEach((name) => unregisterFunctionTool(name));
  toolNames = (briefed?.tools ?? []).map(({ name, description, parameters }) => {
    const action = async (body) => (await ask("POST", `/turns/${briefed.id}/tools/${name}`, { body: body || {} })).result;
    registerFunctionTool({ name, description, parameters, action });
    return name;
  });
}

const roleOf = ({ is_user, extra }) => (extra?.type === "narrator" ? "system" : is_user ? "user" : "assistant");

const isToolRound = (chat) => Array.isArray(chat.at(-1)?.extra?.tool_invocations);

/** SillyTavern holds a reply's place with three dots. */
const isBlank = (text) => ["", "..."].includes((text ?? "").trim());
