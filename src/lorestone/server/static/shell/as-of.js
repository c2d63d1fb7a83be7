// The chapter that the pages show the world as of. It appears once the campaign has chapters.

import { get, patch } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { watch } from "../core/live.js";
import { go, mayDiscard } from "../core/router.js";
import { asOf, REST, setAsOf } from "../core/start.js";
import { select } from "../parts/controls.js";
import { tell } from "./notices.js";

/** A later chapter's title is a spoiler too. @param {string} name @param {number} at */
function untitled(name, at) {
  const short = name.replace(/\s*[:.—–-]\s.*?(?=, \S+ [\dIVX]|$)/g, "");
  return short !== name || /\d|\b(chapter|part|book|[IVX]+$)/i.test(name) ? short : `No. ${at + 1}`;
}

/** For a page of things that were made at some point of the story. @param {string} what */
export const keptBack = (what) =>
  asOf() && h("p.notice", `${what} that saw past ${asOf()} are kept back. Choose the whole story to see them.`);

export function chapterPicker() {
  const place = h("label.as-of", { hidden: true });
  /** @param {any} event */
  const choose = async ({ target }) => {
    if (!(await mayDiscard())) return void (target.value = asOf());
    for (const each of document.querySelectorAll("#page [data-unsaved]")) each.removeAttribute("data-unsaved");
    const chapter = target.value;
    setAsOf(chapter);
    draw(known);
    await go(location.pathname + location.search);
    place.querySelector("select")?.focus();
    if (chapter !== (await get(`${REST}/settings`))["recall.as_of"])
      tell(chapter ? `These pages now stop at ${chapter}.` : "These pages now show the whole story.", {
        label: "Do so for chats and players too",
        work: () => patch(`${REST}/settings`, { "recall.as_of": chapter || null }),
      });
  };
  let [shown, known] = ["", /** @type {string[]} */ ([])];
  /** @param {string[]} chapters */
  const draw = (chapters) => {
    known = chapters;
    // One that has since been renamed stays, so that the story doesn't open up unasked.
    const names = [...new Set([...chapters, asOf()])].filter(Boolean);
    if (shown === (shown = JSON.stringify([names, asOf()]))) return;
    place.hidden = !names.length;
    const reached = asOf() ? names.indexOf(asOf()) : names.length;
    const options = [["", "The whole story"], ...names.map((name, at) => [name, at > reached ? untitled(name, at) : name])];
    fill(place, h("span.overline", "As of"), select("as_of", options, { value: asOf(), onchange: choose }));
  };
  // A page says so if the campaign can't be read.
  watch(() => get(`${REST}/chapters`), draw).catch(() => {});
  return place;
}
