// A field that offers entries' titles as they are typed.

import { get } from "../core/api.js";
import { fill, freshId, h } from "../core/dom.js";
import { APP } from "../core/start.js";
import { form, input, Refusal, submit } from "./controls.js";

/** @param {string} label @param {string} verb @param {(entry: {id: string, title: string}) => unknown} take Gets the closest match. */
export function entryPicker(label, verb, take) {
  const offers = h("datalist", { id: freshId() });
  const find = () => get(`${APP}/titles`, { typed: typed.value });
  // Offers are a convenience. Sending the form says what is wrong.
  const offer = async () =>
    fill(
      offers,
      (await find().catch(() => [])).map((/** @type {any} */ each) => h("option", { value: each.title })),
    );
  const typed = input("entry", {
    class: "grows",
    list: offers.id,
    required: true,
    placeholder: label,
    "aria-label": label,
    oninput: offer,
  });
  return form(
    async () => {
      const [closest] = await find();
      if (!closest) throw new Refusal(`No entry has ${typed.value} in its name.`);
      await take(closest);
    },
    h("div.row.tight", typed, offers, submit(verb, "")),
  );
}
