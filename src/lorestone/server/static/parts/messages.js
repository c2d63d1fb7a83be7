// What the server says, and what settings are called, as a page shows them.

import { forPages } from "../core/cures.js";
import { h } from "../core/dom.js";
import { addressOf, start } from "../core/start.js";
import { spoken } from "../core/words.js";

/** The few that most people want, by the names that they would look for. */
export const MAIN_SETTINGS = /** @type {Record<string, [label: string, help: string]>} */ ({
  "memory.enabled": ["Memory", "A model keeps the story so far, lasting facts and the scene. It adds up to about a quarter to the tokens that you pay for."],
  "memory.scope": ["Who shares memories", "playthrough: a new chat starts over. campaign: all chats share one world, as at a table."],
  "recall.limit": ["Most entries for a reply", "Constants come on top of these."],
  "recall.budget": ["Room for lore", "The most tokens that lore and old messages take in one prompt."],
  "memory.past_budget": ["Room for old messages", "How much of that may be messages that your client no longer sends."],
  "scribe.budget": ["Room for the story so far", "In tokens. 0 sends none."],
  "recall.floor": ["How likely a guess must be", "From 0 to 1. Lower sends more entries that nobody has named."],
  "recall.mode": ["How lore is chosen", "auto suits most. keywords follows SillyTavern's rules. The others ask a model."],
  "proxy.upstream": ["Provider's address", "Where replies come from."],
  "proxy.context": ["Your model's context", "In tokens. Leave it at 0, and Lorestone finds it out."],
  "tools.enabled": ["Let the writer look things up", "It may then search the lore and write to it during a reply, which takes longer."],
  "proxy.paused": ["Pause", "Messages pass through, and get no lore."],
});

/** @param {string} key */
export const settingName = (key) =>
  start.settings.includes(key)
    ? (MAIN_SETTINGS[key]?.[0] ?? spoken(key.replace(/\.enabled$/, "").replace(".", ": ")))
    : undefined;

/** With links where the terminal has commands and keys. @param {string} message */
export const worded = (message) =>
  forPages(message, settingName).map((phrase) =>
    typeof phrase === "string"
      ? phrase
      : "code" in phrase
        ? h("code", phrase.code)
        : h("a", { href: addressOf(phrase.page, phrase.query, phrase.campaign) }, phrase.text),
  );
