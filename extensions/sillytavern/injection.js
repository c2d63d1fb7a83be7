/** Putting the server's blocks into the prompt. */

import { settings, tavern } from "./settings.js";

const NOWHERE = -1, AFTER_MAIN = 0, IN_CHAT = 1, BEFORE_MAIN = 2;
const ROLES = { system: 0, user: 1, assistant: 2 };
const NOTE_DEPTH = 4;
const NAMED = {
  constants: { identifier: "lorestone_constants", name: "Lorestone constants", follows: "worldInfoBefore" },
  lore: { identifier: "lorestone_lore", name: "Lorestone lore", follows: "worldInfoAfter" },
};

let keys = [];
let named = { constants: [], lore: [] };

export function registerMacros() {
  const { macros, powerUserSettings, registerMacro } = tavern();
  for (const [part, { identifier, name }] of Object.entries(NAMED)) {
    const handler = () => named[part].join("\n");
    if (powerUserSettings.experimental_macro_engine) macros.register(identifier, { handler, description: name });
    else registerMacro(identifier, handler, name);
  }
}

/** @param {{position: string, text: string, depth: number, role: string}[]} blocks In place of the last. */
export function inject(blocks) {
  const { setExtensionPrompt, mainApi } = tavern();
  const { placement, scannable } = settings();
  const managed = placement === "manager" && mainApi === "openai";
  for (const key of keys) setExtensionPrompt(key, "", NOWHERE, 0);
  named = { constants: [], lore: [] };
  if (managed) addNamedPrompts();
  keys = blocks.map((block, number) => {
    // Prompts at one place are printed in the order of their keys.
    const key = `lorestone_${String(number).padStart(3, "0")}`;
    const part = managed && { system: "constants", last_user: "lore" }[block.position];
    if (part) named[part].push(block.text);
    const [position, depth, role] = part ? [NOWHERE, 0, "system"] : placeOf(block);
    setExtensionPrompt(key, block.text, position, depth, scannable, ROLES[role]);
    return key;
  });
}

function placeOf(block) {
  const { placement, depth, role } = settings();
  const chosen = { before: BEFORE_MAIN, after: AFTER_MAIN, chat: IN_CHAT }[placement];
  if (block.position === "at_depth") return [IN_CHAT, block.depth, block.role];
  if (block.position.endsWith("_note")) return [IN_CHAT, NOTE_DEPTH, "system"];
  if (block.position === "before_card") return [BEFORE_MAIN, 0, "system"];
  if (!["last_user", "outlet"].includes(block.position)) return [AFTER_MAIN, 0, "system"];
  return chosen === undefined ? [IN_CHAT, 1, "system"] : [chosen, depth, role];
}

/** Each preset has its own list, so they are looked for on each turn. The user may move them. */
export function addNamedPrompts() {
  const { prompts, prompt_order: orders } = tavern().chatCompletionSettings;
  for (const { identifier, name, follows } of Object.values(NAMED)) {
    if (!prompts.some((each) => each.identifier === identifier)) {
      prompts.push({ identifier, name, role: "system", content: `{{${identifier}}}`, system_prompt: false, marker: false });
    }
    for (const { order } of orders) {
      if (order.some((each) => each.identifier === identifier)) continue;
      order.splice(order.findIndex((each) => each.identifier === follows) + 1, 0, { identifier, enabled: true });
    }
  }
}
