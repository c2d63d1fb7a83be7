// Choosing which of a wiki's categories to import.

import { fill, h } from "../core/dom.js";
import { count, figure } from "../core/words.js";
import { input } from "./controls.js";
import { ask } from "./dialogs.js";

const MOST_SHOWN = 200;

/**
 * @param {string} file @param {{name: string, articles: number}[]} offered
 * @returns {Promise<string[] | undefined>} None is the whole wiki.
 */
export function chooseCategories(file, offered) {
  /** @type {Set<string>} */
  const chosen = new Set();
  const [list, tally] = [h("div.categories", { role: "group", "aria-label": "Categories" }), h("p.muted")];
  const tell = () => fill(tally, chosen.size ? `Only ${[...chosen].join(", ")}.` : "With none ticked, you get every article.");
  /** @param {{name: string, articles: number}} category */
  const lineOf = ({ name, articles }) =>
    h(
      "label.inline",
      h("input", {
        type: "checkbox",
        checked: chosen.has(name),
        onchange: () => (chosen.delete(name) || chosen.add(name), tell()),
      }),
      h("span", { dir: "auto" }, name),
      h("small", count(articles, "article")),
    );
  const show = () => {
    const fitting = offered.filter(({ name }) => name.toLowerCase().includes(typed.value.trim().toLowerCase()));
    const more = fitting.length - MOST_SHOWN;
    fill(list, fitting.slice(0, MOST_SHOWN).map(lineOf), more > 0 && h("small", `Type to find the other ${figure(more)}.`));
  };
  const typed = input("category", { type: "search", placeholder: "Find a category", "aria-label": "Find a category", oninput: show });
  show();
  tell();
  return ask(`Which parts of ${file}?`, [typed, list, tally], "Import", () => [...chosen]);
}
