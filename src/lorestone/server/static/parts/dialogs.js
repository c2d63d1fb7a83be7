// Questions that need an answer before anything else.

import { isConflict, messageOf } from "../core/api.js";
import { freshId, h } from "../core/dom.js";
import { button, form, iconButton, Refusal, submit } from "./controls.js";
import { worded } from "./messages.js";

/** @typedef {import("../core/dom.js").Child} Child */

/** @param {string} title @param {Child[]} children @returns {HTMLDialogElement} */
export function openDialog(title, ...children) {
  const heading = h("h2", { id: freshId(), dir: "auto" }, title);
  const dialog = h(
    "dialog",
    { "aria-labelledby": heading.id, onclose: () => dialog.remove() },
    heading,
    h("div.stack", children),
    iconButton("close", "Close", () => dialog.close()),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form in a dialog, which stays open while `work` fails.
 * @template T
 * @param {string} title @param {Child} fields @param {string} verb @param {(values: Record<string, any>) => T | Promise<T>} work
 * @returns {Promise<T | undefined>} Undefined if it was cancelled.
 */
export function ask(title, fields, verb, work, kind = "primary") {
  return new Promise((resolve) => {
    const finish = async (/** @type {Record<string, any>} */ values) => {
      resolve(await work(values));
      dialog.close();
    };
    const dialog = openDialog(
      title,
      form(
        finish,
        fields,
        h(
          "div.row.end",
          button("Cancel", () => dialog.close()),
          submit(verb, kind),
        ),
      ),
    );
    dialog.addEventListener("close", () => resolve(undefined));
  });
}

/** @param {string} title @param {Child} consequence @param {string} verb */
export const confirmed = async (title, consequence, verb) =>
  Boolean(await ask(title, h("p", consequence), verb, () => true, "danger"));

/**
 * Sends a change with what it was based on. If that clashes with a newer one, the person says which stands.
 * @template T
 * @param {(based: {base?: any}) => Promise<T>} send @param {unknown} base
 */
export async function sendBasedOn(base, send) {
  try {
    return await send({ base });
  } catch (error) {
    if (!isConflict(error)) throw error;
    if (await confirmed("Save over the newer one?", worded(messageOf(error)), "Save over it")) return send({});
    throw new Refusal(`Not saved. ${messageOf(error)}`);
  }
}
