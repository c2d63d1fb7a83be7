// The cards of a campaign: search, filters, the composer and the bin.

import { get } from "../core/api.js";
import { fill, fillKeyed, find, h } from "../core/dom.js";
import { addressOf, APP, campaign, REST } from "../core/start.js";
import { entries, figure } from "../core/words.js";
import { drawCard } from "../parts/card.js";
import { button, empty, fileButton, input, linkButton, select } from "../parts/controls.js";
import { composer } from "../parts/editor.js";
import { icon } from "../parts/icons.js";
import { importFiles } from "../parts/importing.js";
import { worded } from "../parts/messages.js";
import { playthroughs } from "../parts/playthroughs.js";
import { clearSample, sampleButton } from "../shell/campaigns.js";
import { tellSaved } from "../parts/vaults.js";

const PAGE = 36;
const MOST_SHOWN = 360;
const TYPING_PAUSE = 120;
const FILTERS = { book_id: "book", kind: "kind", tag: "tag", thread: "thread" };
const ORDERS = [
  ["", "Newest first"],
  ["title", "By title"],
  ["book", "In book order"],
];

/** @param {import("../core/router.js").Page} page */
export default async function codex(page) {
  /** @type {Record<string, string>} */
  const asked = Object.fromEntries(
    ["query", "order", "deleted", "playthrough", ...Object.keys(FILTERS)].map((name) => [
      name,
      page.query.get(name) ?? "",
    ]),
  );
  const options = await playthroughs();
  const picker =
    options.length > 0 &&
    select("playthrough", [["", "All playthroughs"], ...options], {
      value: asked.playthrough,
      "aria-label": "Playthrough",
      onchange: (/** @type {any} */ event) => narrow({ playthrough: event.target.value }),
    });
  let [offset, limit, pause] = [0, PAGE, 0];
  /** @type {any[]} */
  let books = [];
  const [cards, filters, after, composing] = [h("div.cards"), h("div.row.tight.filters"), h("div.stack"), h("div")];
  const [tally, questions] = [h("p.tally", { role: "status" }), h("div.row.tight.questions")];

  /** @param {Record<string, string>} changes */
  const narrow = (changes) => {
    page.remember(Object.assign(asked, changes));
    search.value = asked.query;
    [offset, limit] = [0, PAGE];
    return reload();
  };
  const search = input("query", {
    type: "search",
    value: asked.query,
    "aria-label": "Search the codex",
    placeholder: "Ask a question, or type a name",
    oninput() {
      clearTimeout(pause);
      pause = setTimeout(() => narrow({ query: search.value }), TYPING_PAUSE);
    },
  });
  const compose = async () => {
    if (!composing.firstChild) {
      fill(
        composing,
        h(
          "section.panel",
          h("h2", "New entry"),
          await composer(books, async (entry) => {
            fill(composing);
            newEntry.focus();
            if (entry) await tellSaved(entry, `${entry.title || "The entry"} is in the codex.`);
          }),
        ),
      );
    }
    find("[name=title]", composing).focus();
  };
  const newEntry = button("New entry", compose, { icon: "add", class: "primary", "data-compose": true });
  const more = () => {
    // A page of many hundred cards is slow to keep live, so the window moves on.
    [offset, limit] = limit < MOST_SHOWN ? [offset, limit + PAGE] : [offset + limit, PAGE];
    return reload();
  };

  if (asked.deleted)
    page.head(
      "The bin",
      "Nothing here is recalled, and nothing is ever emptied out.",
      picker,
      linkButton("Back to the codex", addressOf("codex")),
    );
  else
    page.head(
      "Codex",
      `All that ${campaign.name} knows.`,
      picker,
      linkButton([icon("bin"), "Bin"], addressOf("codex", { deleted: true })),
      newEntry,
    );
  page.add(
    campaign.sample && !asked.deleted && sampleNotice(),
    composing,
    h("div.stack.tight", { role: "search" }, h("div.search", icon("search"), search), questions),
    h("div.row.apart", filters, tally),
    cards,
    after,
  );

  const load = () =>
    Promise.all([get(`${APP}/cards`, { ...asked, offset, limit }), get(`${REST}/books`), { ...asked }]);
  const reload = await page.watch(load, ([shelf, attached, shown]) => {
    books = attached;
    const narrowed = shown.query || Object.keys(FILTERS).some((name) => shown[name]);
    fill(filters, shelf.total > 0 && filtersFor(shelf.facets, books, asked, narrow));
    fill(
      tally,
      narrowed && !shown.deleted ? `${figure(shelf.matching)} of ${entries(shelf.total)}` : entries(shelf.matching),
    );
    fillKeyed(cards, shelf.cards, (/** @type {any} */ card) => card.entry.id, drawCard);
    const clear = () => narrow({ query: "", book_id: "", kind: "", tag: "", thread: "" });
    fill(
      after,
      shelf.warnings.map((/** @type {string} */ warning) => h("p.notice.warn", worded(warning))),
      offset + limit < shelf.matching && h("div.row.centre", button("Show more", more)),
      !shelf.matching &&
        (narrowed
          ? empty(
              "search",
              "Nothing answers to that",
              "Try other words, or fewer filters.",
              button("Clear the search", clear),
            )
          : shown.deleted
            ? empty("bin", "The bin is empty", "A deleted entry waits here until you want it back.")
            : blankWorld(compose)),
    );
  });
  if (!asked.deleted) {
    await page.watch(
      () => get(`${APP}/questions`),
      (/** @type {string[]} */ offered) =>
        fill(
          questions,
          offered.map((query) => button(query, () => narrow({ query }), { class: "chip" })),
        ),
    );
  }
}

/** @param {Record<string, [string, number][]>} facets @param {any[]} books @param {Record<string, string>} asked @param {(changes: Record<string, string>) => unknown} narrow */
function filtersFor(facets, books, asked, narrow) {
  const choice = (/** @type {string} */ name, /** @type {string} */ label, /** @type {string[][]} */ options) =>
    select(name, options, {
      value: asked[name],
      "aria-label": label,
      onchange: (/** @type {any} */ event) => narrow({ [name]: event.target.value }),
    });
  const narrowing = Object.entries(FILTERS).map(([name, facet]) => {
    const options = facets[facet].map(([value, number]) => [
      value,
      `${books.find((book) => book.id === value)?.name ?? value} (${figure(number)})`,
    ]);
    if (asked[name] && !options.some(([value]) => value === asked[name]))
      options.push([asked[name], books.find((book) => book.id === asked[name])?.name ?? asked[name]]);
    return options.length > 0 && choice(name, `Filter by ${facet}`, [["", `Any ${facet}`], ...options]);
  });
  return [narrowing, !asked.query && choice("order", "Order", ORDERS)];
}

const sampleNotice = () =>
  h(
    "div.notice.row.apart",
    h(
      "p",
      h("strong", "This is a sample world."),
      " Ask it something, or drop your own lorebook or card anywhere on the page.",
    ),
    h("div.row.tight", linkButton("Set up your own", addressOf("welcome"), "primary"), button("Clear the sample", clearSample)),
  );

/** @param {() => unknown} compose */
const blankWorld = (compose) =>
  empty(
    "codex",
    "A blank world",
    "Write its first entry, or drop a lorebook or a character card anywhere on this page.",
    button("Write an entry", compose, { class: "primary" }),
    fileButton("Import a file", importFiles, { multiple: true }),
    sampleButton(),
  );
