// Where and when the story stands, and who is there: for one chat, or for the campaign until one begins.

import { get, patch } from "../core/api.js";
import { h, release } from "../core/dom.js";
import { REST } from "../core/start.js";
import { spoken } from "../core/words.js";
import { field, form, guarded, input, Refusal, submit } from "../parts/controls.js";
import { confirmed } from "../parts/dialogs.js";
import { tell } from "../shell/notices.js";

/** @typedef {Record<string, string[]>} Scene */

/** @type {Record<string, string>} */
const USUAL = {
  place: "Where the scene is set.",
  era: "When it is set.",
  type: "What kind of scene it is, such as combat.",
  present: "Who is there, with commas between them.",
};

/** @param {string} [chatId] @returns {Promise<Scene>} */
export async function sceneOf(chatId) {
  if (chatId) return get(`${REST}/chats/${chatId}/scene`);
  const settings = await get(`${REST}/settings`);
  const usual = Object.keys(USUAL).map((name) => [name, settings[`scene.${name}`]]);
  return { ...Object.fromEntries(usual), ...settings["scene.fields"] };
}

/** @param {Scene} changed @param {string} [chatId] */
async function save(changed, chatId) {
  if (chatId) return patch(`${REST}/chats/${chatId}/scene`, changed);
  const all = Object.entries({ ...(await sceneOf()), ...changed });
  const usual = all.filter(([name]) => name in USUAL && name in changed);
  const others = all.filter(([name, values]) => !(name in USUAL) && values.length);
  return patch(`${REST}/settings`, {
    ...Object.fromEntries(usual.map(([name, values]) => [`scene.${name}`, values])),
    "scene.fields": Object.fromEntries(others),
  });
}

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
        const newer = Object.entries(before)
          .filter(([name, values]) => String(values) !== String(scene[name] ?? []))
          .map(([name, values]) => `${spoken(name)} has changed since you read it, and is now “${values.join(", ")}”.`)
          .join(" ");
        if (newer && !(await confirmed("Save over the newer one?", newer, "Save over it")))
          throw new Refusal(`Not saved. ${newer}`);
        await save(wanted, chatId);
        release(element);
        tell("The scene is set.", { label: "Undo", work: () => save(before, chatId) });
      },
      boxes.map(({ name, box }) => field(spoken(name), box, USUAL[name])),
      h("div.fields", field("Something else", ownName), field("Is", ownValue)),
      h("div", submit("Set the scene")),
    ),
  );
  return h("div", element);
}
