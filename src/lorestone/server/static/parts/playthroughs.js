// Choosing a playthrough, making a chat a sequel, and making memories canon.

import { get, post, put } from "../core/api.js";
import { h } from "../core/dom.js";
import { REST } from "../core/start.js";
import { entries, shortened } from "../core/words.js";
import { tell } from "../shell/notices.js";
import { ask } from "./dialogs.js";

/** @typedef {{id: string, title: string, after_id: string | null}} Chat */

export const keepsChatsApart = async () => (await get(`${REST}/settings`))["memory.scope"] !== "campaign";

/** Options for a picker. There are none where all chats share one world. @returns {Promise<string[][]>} */
export async function playthroughs() {
  const [apart, chats] = await Promise.all([keepsChatsApart(), get(`${REST}/chats`)]);
  return apart && chats.length ? [["canon", "Canon only"], ...chats.map(optionOf)] : [];
}

/** @param {Chat} chat */
export const optionOf = ({ id, title }) => [id, shortened(title, 36)];

/** @param {Chat} chat @param {Chat} [earlier] */
export async function continueChat(chat, earlier) {
  const link = (/** @type {string | null} */ after) => put(`${REST}/chats/${chat.id}/after`, { after });
  await link(earlier?.id ?? null);
  tell(earlier ? `It now continues “${earlier.title}”.` : "It continues no other chat.", {
    label: "Undo",
    work: () => link(chat.after_id),
  });
}

/** @param {string} chat @param {string[]} ids */
export async function makeCanon(chat, ids) {
  const made = await ask(
    `Make ${entries(ids.length)} canon?`,
    h("p", "Every chat then has it, as do vaults and exports, and no swipe takes it back."),
    "Make it canon",
    () => post(`${REST}/chats/${chat}/canon`, { entries: ids }),
  );
  if (made) tell(`${entries(made.length)} made canon.`);
}
