// Where and when the story stands, and who is there: for one chat, or for the campaign until one begins.

import { get, patch } from "../core/api.js";
import { h, release } from "../core/dom.js";
import { REST } from "../core/start.js";
import { spoken } from "../core/words.js";
import { field, form, guarded, input, submit } from "../parts/controls.js";
import { sendBasedOn } from "../parts/dialogs.js";
import { tell } from "../shell/notices.js";

/** @typedef {Record<string, string[]>} Scene */

/** @type {Record<string, string>} */
const USUAL = {
  place: "Where the scene is set.",
  era: "When it is set.",
  type: "What kind of scene it is, such as combat.",
  present: "Who is there, with commas between them.",
};

/** @param {string} [chatId] */
const routeOf = (chatId) => (chatId ? `${REST}/chats/${chatId}/scene` : `${REST}/scene`);

/** @param {string} [chatId] @returns {Promise<Scene>} */
export const sceneOf = (chatId) => get(routeOf(chatId));

/** @param {string} text */
const listed = (text) => text.split(",").flatMap((each) => each.trim() || []);

/** @param {Scene} scene @param {string} [chatId] */
export function sceneForm(scene, chatId) {
  const names = [...new Set([...Object.keys(USUAL), ...Object.keys(scene)])];
  const boxes = names.map((name) => ({ name, was: scene[name]?.join(", ") ?? "", box: input(`scene.${name}`) }));
  for (const { box, was } of boxes) box.value = was;
  const [ownName, ownValue] = [input("name", { placeholder: "weather" }), input("value", { placeholder: "storm" })];
  const element = guarded(
    form(
      async () => {
        const changed = boxes.filter(({ box, was }) => box.value !== was).map(({ name, box }) => [name, box.value]);
        if (ownName.value.trim()) changed.push([ownName.value.trim().toLowerCase(), ownValue.value]);
        const wanted = Object.fromEntries(changed.map(([name, text]) => [name, listed(text)]));
        const now = await sceneOf(chatId);
        const before = Object.fromEntries(changed.map(([name]) => [name, now[name] ?? []]));
        const saved = await sendBasedOn(scene, (based) => patch(routeOf(chatId), { ...wanted, ...based }));
        release(element);
        tell("The scene is set.", { label: "Undo", work: () => patch(routeOf(chatId), { ...before, base: saved }) });
      },
      boxes.map(({ name, box }) => field(spoken(name), box, USUAL[name])),
      h("div.fields", field("Something else", ownName), field("Is", ownValue)),
      h("div", submit("Set the scene")),
    ),
  );
  return h("div", element);
}
