// The guided first visit: from nothing to a reply that has the user's own lore.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go } from "../core/router.js";
import { addressOf, APP, campaign, REST } from "../core/start.js";
import { count, entries } from "../core/words.js";
import { beacon } from "../parts/beacon.js";
import { clientPicker } from "../parts/clients.js";
import { button, fileButton, folded, linkButton } from "../parts/controls.js";
import { importFiles } from "../parts/importing.js";
import { memorySwitch } from "../parts/memory.js";
import { phoneFold } from "../parts/phone.js";
import { providerForm } from "../parts/provider.js";
import { tavernFolder } from "../parts/tavern-folder.js";
import { verdictLines, verdictsOf } from "../parts/trace.js";

/** @typedef {import("../core/router.js").Page} Page */

const SEEN = "lorestone.welcomed";

/** @type {{step: string, label: string, title: string, draw: (page: Page) => any}[]} */
const STEPS = [
  { step: "world", label: "Your world", title: "Bring your world", draw: world },
  {
    step: "provider",
    label: "Provider",
    title: "Who writes your replies?",
    draw: async () => [h("p", "Pick the service or the program that your chat client uses now."), await providerForm({ atOnce: true })],
  },
  { step: "client", label: "Chat client", title: "Point your chat client here", draw: () => [clientPicker(), phoneFold()] },
  { step: "memory", label: "Memory", title: "Should it remember?", draw: memory },
  { step: "message", label: "First message", title: "Send a message", draw: message },
];

/** @param {Page} page */
export default async function welcome(page) {
  if (page.query.has("first") && localStorage.getItem(SEEN)) return location.replace(addressOf("codex"));
  const at = Math.max(STEPS.findIndex(({ step }) => step === page.query.get("step")), 0);
  // Whoever has just brought a world of their own means that one, and not the sample.
  const own = campaign.sample && at > 0 && (await ownCampaign());
  if (own) return location.replace(addressOf("welcome", { step: STEPS[at].step }, own.name));
  const to = (/** @type {number} */ number) => addressOf("welcome", { step: STEPS[number].step });
  const leave = (/** @type {string} */ name) => () => (localStorage.setItem(SEEN, "yes"), go(addressOf(name)));
  page.head("Welcome", "Five short steps, and your chats get the lore and the past that they need.", button("Skip", leave("codex")));
  page.add(
    h(
      "nav.tabs",
      { "aria-label": "Steps" },
      STEPS.map(({ label }, number) => h("a", { href: to(number), "aria-current": number === at ? "step" : null }, `${number + 1}. ${label}`)),
    ),
    h("section.panel", h("h2", STEPS[at].title), await STEPS[at].draw(page)),
    h(
      "div.row.end",
      at > 0 && linkButton("Back", to(at - 1)),
      STEPS[at + 1] ? linkButton("Next", to(at + 1), "primary") : button("Finish", leave("feed"), { class: "primary" }),
    ),
  );
}

const ownCampaign = async () => (await get("/api/campaigns")).find((/** @type {any} */ each) => !each.sample);

/** @param {Page} page */
async function world(page) {
  const held = h("p.notice", { role: "status" });
  await page.watch(
    () => Promise.all([get(`${APP}/cards`, { limit: 1 }), get(`${REST}/chats`), ownCampaign()]),
    ([{ total }, chats, own]) => {
      const holding = [h("strong", campaign.name), ` has ${entries(total)} and ${count(chats.length, "chat")}.`];
      if (!campaign.sample) fill(held, holding, " Add more, or press Next.");
      else fill(held, own ? `Next goes on with ${own.name}.` : "Nothing to bring? Press Next, and try it with the sample world.");
    },
  );
  return [
    h("p", "Drop files anywhere on this page: lorebooks, character cards, old chats, a rulebook or a manuscript."),
    h("div", fileButton("Choose files", importFiles, { multiple: true })),
    folded("Bring it all from SillyTavern", () => tavernFolder("welcome")),
    held,
  ];
}

/** @param {Page} page */
async function memory(page) {
  const either = "Either way, old messages come back when they matter, for free. Memory adds a model that keeps notes.";
  return [h("p", either), await memorySwitch(page)];
}

/** @param {Page} page */
async function message(page) {
  const got = h("div.stack");
  return [
    h("p", "Go to your chat client, and write as you always do. Name something from your world, or ask about an old message."),
    await beacon(page, (latest) => fill(got, latest?.reply && whatItGot(latest.record.trace))),
    got,
  ];
}

/** @param {any} trace */
function whatItGot(trace) {
  const every = verdictsOf(trace, true);
  const chosen = every.filter((each) => each.reasons[0] !== "constant");
  return [
    h("h3", "What that reply was given"),
    h(
      "ol.thread",
      chosen.map((each) => h("li", verdictLines(each))),
      trace.past.map((/** @type {any} */ each) => h("li", h("small", `${each.speaker}, ${count(each.ago, "message")} ago`), h("p", { dir: "auto" }, each.text))),
    ),
    every.length > chosen.length && h("p.muted", `Also ${count(every.length - chosen.length, "constant")}, which every reply gets.`),
    !every.length && !trace.past.length && h("p.muted", "Nothing, since that message needed nothing. Try naming a person or a place."),
  ];
}
