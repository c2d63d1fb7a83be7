/** Memory's switch, and lending it SillyTavern's own model. */

import { ask } from "./server.js";
import { campaign, tavern } from "./settings.js";

// A reply's own length is often too short for the notes.
const LONGEST_ANSWER = 1500;

/** The campaigns whose questions are being fetched. */
const lending = new Set();

const whose = () => ({ campaign: campaign(), character: tavern().name2 });

export const memoryStatus = () => ask("GET", "/memory", { query: whose() });

/** @param {boolean} enabled */
export async function switchMemory(enabled) {
  const status = await ask("PUT", "/memory", { query: whose(), body: { enabled } });
  if (enabled && !status.connection) lendModel();
}

/** Until memory has nothing more to ask. */
export async function lendModel(query = whose()) {
  const key = JSON.stringify(query);
  if (lending.has(key)) return;
  lending.add(key);
  try {
    for (let question; (question = await ask("GET", "/questions", { query })); ) {
      await ask("PUT", `/questions/${question.id}`, { query, body: await answerTo(question) });
    }
  } catch (error) {
    // The server notes it on the reply's card, and asks again later.
    console.warn(error);
  } finally {
    lending.delete(key);
  }
}

async function answerTo({ system, prompt }) {
  // SillyTavern would run any macro that the story spells out.
  const inert = (text) => text.replace(/\{(?=\{)/g, "{ ");
  const asked = { systemPrompt: inert(system), prompt: inert(prompt), responseLength: LONGEST_ANSWER, trimNames: false };
  return tavern()
    .generateRaw(asked)
    .then(
      (text) => ({ text }),
      (error) => ({ problem: String(error?.message ?? error?.error?.message ?? "It gave no answer.") }),
    );
}
