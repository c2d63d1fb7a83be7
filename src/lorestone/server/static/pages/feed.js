// A card for each turn, as it happens: what went in, why, and what was written.

import { get } from "../core/api.js";
import { fill, fillKeyed, h } from "../core/dom.js";
import { on } from "../core/live.js";
import { go } from "../core/router.js";
import { addressOf, APP, asOf, campaign, REST } from "../core/start.js";
import { count, duration, figure, shortened, spoken } from "../core/words.js";
import { badge, button, chips, empty, folded, linkButton, select, when } from "../parts/controls.js";
import { entryPicker } from "../parts/entry-picker.js";
import { promptOf, rawOf } from "../parts/exchange.js";
import { worded } from "../parts/messages.js";
import { continueChat } from "../parts/playthroughs.js";
import {
  leftOut,
  millisecondsOf,
  recalledPast,
  tokenBar,
  toolCall,
  verdictLines,
  verdictsOf,
  writes,
} from "../parts/trace.js";
import { keptBack } from "../shell/as-of.js";

const PAGE = 15;
const NEW_CHAT = 12;
const STEPS = /** @type {Record<string, string>} */ ({ scope: "in scope", manifest: "listed" });

/** @param {import("../core/router.js").Page} page */
export default async function feed(page) {
  const chat_id = page.query.get("chat") ?? "";
  let limit = PAGE;
  const [choosing, turns, after, picker] = [h("div"), h("div.stack.turns"), h("div"), h("div")];
  page.head("Feed", "What each reply was told, and why.", picker);
  page.add(keptBack("Turns"), await offerToContinue(page, chat_id), choosing, turns, after);
  followController(choosing, page.signal);
  const reload = await page.watch(
    () => Promise.all([get(`${APP}/feed`, { chat_id, limit }), get(`${REST}/chats`), limit]),
    ([accounts, chats]) => {
      const options = [
        ["", "All chats"],
        ...chats.map((/** @type {any} */ chat) => [chat.id, shortened(chat.title, 40)]),
      ];
      fill(
        picker,
        chats.length > 1 &&
          select("chat", options, {
            value: chat_id,
            "aria-label": "Chat",
            onchange: (/** @type {any} */ event) => go(addressOf("feed", { chat: event.target.value })),
          }),
      );
      fillKeyed(turns, accounts, (/** @type {any} */ account) => account.record.id, drawTurn);
      fill(
        after,
        accounts.length === limit &&
          h(
            "div.row.centre",
            button("Show earlier turns", () => ((limit += PAGE), reload())),
          ),
        !accounts.length &&
          !(asOf() && chats.length) &&
          empty(
            "feed",
            "No turns yet",
            "Each reply that passes through Lorestone appears here at once, with the lore that it got.",
            linkButton("Connect a chat", addressOf("connect"), "primary"),
            linkButton("Try a scene", addressOf("playground")),
          ),
      );
    },
  );
}

/** While the latest chat, or the chosen one, is new. @param {import("../core/router.js").Page} page @param {string} chat_id */
async function offerToContinue(page, chat_id) {
  const place = h("div.notice.row.apart", { hidden: true });
  const load = async () => {
    const chat = (await get(`${REST}/chats`)).find((/** @type {any} */ each) => !chat_id || each.id === chat_id);
    return [chat, chat?.length <= NEW_CHAT && (await get(`${APP}/offer`, { chat_id: chat.id }))];
  };
  await page.watch(load, ([chat, earlier]) => {
    place.hidden = !earlier;
    fill(
      place,
      earlier && [
        h("p", h("strong", "This chat starts afresh."), ` The memories of “${earlier.title}” aren't in it.`),
        button("Continue that story", () => continueChat(chat, earlier)),
      ],
    );
  });
  return place;
}

/** A controller takes seconds, so its steps show before the turn has a card. @param {Element} place @param {AbortSignal} signal */
function followController(place, signal) {
  const steps = h("ol.thread");
  let recallId = "";
  on(
    "controller",
    (event) => {
      if (event.campaign_id !== campaign.id || asOf()) return;
      if (event.recall_id !== recallId) fill(steps);
      recallId = event.recall_id;
      steps.append(h("li", eventLines(event)));
      fill(place, event.kind !== "injected" && h("section.panel", h("h2.light.on", "Choosing lore"), steps));
    },
    signal,
  );
}

/** @param {any} event */
const eventLines = (event) =>
  h(
    "div.row.tight",
    badge(event.kind, event.kind === "fallback" ? "bad" : ""),
    h("span", worded(event.text)),
    h("small", duration(event.milliseconds)),
  );

/** @param {any} trace */
function pathOf(trace) {
  if (trace.events.some((/** @type {any} */ event) => event.kind === "fallback")) return badge("fell back", "bad");
  return badge(
    trace.usage?.calls
      ? `controller, ${count(trace.usage.calls, "call")}`
      : trace.usage?.cache_hits
        ? "controller, remembered"
        : "local",
  );
}

/** @param {any} account */
function drawTurn({ record, chat, reply, asked, flow, came, went, swiped, failures }) {
  const { trace } = record;
  const said = (/** @type {any} */ turn) =>
    turn &&
    h(
      "p",
      { dir: "auto" },
      h("span.overline", turn.name || (turn.role === "user" ? "You" : "Reply")),
      " ",
      shortened(turn.content, 260),
    );
  const changed = (/** @type {string} */ sign, /** @type {Record<string, string>} */ titles) =>
    Object.values(titles).map((title) => badge(`${sign} ${title}`, sign === "+" ? "good" : ""));
  return h(
    "article.panel.turn",
    h(
      "header.row.apart",
      h(
        "div.row",
        h("h2", reply ? `Turn ${reply.position}` : "A request"),
        badge(trace.mode, "good"),
        pathOf(trace),
        record.generation !== "normal" && badge(record.generation, "warn"),
        h(
          "span.muted",
          chat && `${shortened(chat, 32)} · `,
          when(record.created_at),
          ` · ${duration(millisecondsOf(trace))}`,
        ),
      ),
      h(
        "ol.flow",
        { "aria-label": "Entries at each step" },
        flow.map((/** @type {[string, number]} */ [step, number]) =>
          h("li", h("strong", figure(number)), " ", STEPS[step] ?? step),
        ),
      ),
    ),
    (asked || reply) && h("blockquote.stack.tight", said(asked), said(reply)),
    [...trace.warnings, ...failures].map((/** @type {string} */ warning) => h("p.notice.warn", worded(warning))),
    tokenBar(verdictsOf(trace, true)),
    leftOut(trace.left_out),
    recalledPast(trace.past),
    came &&
      h(
        "div.row.tight.since",
        h("small", "Since the last turn"),
        changed("+", came),
        changed("−", went),
        !Object.keys({ ...came, ...went }).length && badge("the same lore"),
      ),
    h(
      "div.row",
      trace.tools.flatMap((/** @type {any} */ use) => writes(use.written, swiped)),
    ),
    h(
      "div.folds",
      folded("Events", () => threadOf(trace)),
      folded("The prompt sent", () => sent(record)),
      folded("Why not this entry?", () => whyNot(record)),
      asked && h("a", { href: addressOf("playground", { trace: record.id }) }, "Replay in the playground"),
    ),
  );
}

/** @param {any} trace */
function threadOf(trace) {
  /** @type {[string, import("../core/dom.js").Child[]][]} */
  const kinds = [
    ["Controller", trace.events.map(eventLines)],
    ["Went in", verdictsOf(trace, true).map((each) => verdictLines(each))],
    ["Left out", verdictsOf(trace, false).map((each) => verdictLines(each))],
    ["Tools", trace.tools.map(toolCall)],
    [
      "Stages",
      Object.entries(trace.milliseconds).map(([stage, spent]) =>
        h("div.row.tight", stage, h("small", duration(spent))),
      ),
    ],
  ];
  const present = kinds.filter(([, lines]) => lines.length);
  /** @type {typeof kinds} */
  const steps = [...Map.groupBy(trace.events, (/** @type {any} */ event) => event.kind)].map(([kind, events]) => [
    spoken(kind),
    events.map(eventLines),
  ]);
  const offered = [...present, ...steps];
  const thread = h("ol.thread");
  const show = (/** @type {string} */ only) =>
    fill(
      thread,
      (only ? offered.filter(([kind]) => kind === only) : present).map(([, lines]) =>
        lines.map((line) => h("li", line)),
      ),
    );
  show("");
  return [
    chips(
      "Kind of event",
      [["", "All"], ...offered.map(([kind, lines]) => [kind, `${kind} ${lines.length}`])],
      "",
      show,
    ),
    thread,
  ];
}

/** @param {any} record */
async function sent(record) {
  const rounds = (await get(`${REST}/wire`, { trace_id: record.id })).reverse();
  if (!rounds.length)
    return h(
      "p.muted",
      "Prompts are kept in memory only, for the latest requests since Lorestone started. This one is gone.",
    );
  return rounds.map((/** @type {any} */ round, /** @type {number} */ place) => [
    rounds.length > 1 && h("h3", `Round ${place + 1}`),
    promptOf(round),
    rawOf(round),
  ]);
}

/** @param {any} record */
function whyNot(record) {
  const answer = h("div", { role: "status" });
  return [
    entryPicker("An entry's title", "Explain", async ({ id }) =>
      fill(answer, verdictLines(await get(`${REST}/traces/${record.id}/why`, { entry: id }))),
    ),
    answer,
  ];
}
