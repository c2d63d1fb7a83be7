// Two versions of a value as one text, with what went struck out and what came marked.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { spelt } from "../core/words.js";
import { labelOf } from "./entry-fields.js";

/** @param {{name: string, before: unknown, after: unknown}[]} fields */
export async function differences(fields) {
  /** @type {[string, string][][]} */
  const compared = await post(
    "/app/differences",
    fields.map(({ before, after }) => [spelt(before), spelt(after)]),
  );
  const TAGS = /** @type {Record<string, string>} */ ({ kept: "span", went: "del", came: "ins" });
  return h(
    "dl.differences",
    compared.map((runs, place) =>
      h(
        "div",
        h("dt", labelOf(fields[place].name)),
        h(
          "dd",
          { dir: "auto" },
          runs.map(([fate, text]) => h(TAGS[fate], text)),
        ),
      ),
    ),
  );
}
