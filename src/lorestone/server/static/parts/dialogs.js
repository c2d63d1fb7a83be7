// Questions that need an answer before anything else.

import { freshId, h } from "../core/dom.js";
import { button, form, iconButton, submit } from "./controls.js";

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
