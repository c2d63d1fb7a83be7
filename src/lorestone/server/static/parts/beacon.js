// Whether chats are getting their lore, and the sites that were refused.

import { get, patch } from "../core/api.js";
import { fill, fillKeyed, h } from "../core/dom.js";
import { addressOf, APP, REST } from "../core/start.js";
import { entries } from "../core/words.js";
import { button, when } from "./controls.js";
import { worded } from "./messages.js";
import { refusedSite } from "./sites.js";

/** @param {import("../core/router.js").Page} page @param {(latest: any) => unknown} [heard] Given the latest request's account. */
export async function beacon(page, heard) {
  const [light, refused] = [h("div.beacon", { role: "status" }), h("div.stack.tight")];
  await page.watch(
    () =>
      Promise.all([
        get(`${REST}/settings`),
        // Any request shows that the client is connected, whatever its chapter.
        get(`${APP}/feed?limit=1&as_of=`),
        // A token that is limited to its campaigns can't list them.
        get("/api/sites").catch(() => ({ refused: [] })),
      ]),
    ([settings, [latest], sites]) => {
      fillKeyed(refused, sites.refused, String, refusedSite);
      refused.hidden = !sites.refused.length;
      fill(light, settings["proxy.paused"] || !settings["proxy.enabled"] ? paused(settings) : latest ? arrived(latest) : waiting());
      heard?.(latest);
    },
  );
  return [light, refused];
}

const waiting = () => [
  h("strong.light", "Waiting for the first request"),
  h("span.muted", "Send a message in your chat client, and this lights up."),
];

/** @param {Record<string, any>} settings */
const paused = (settings) => [
  h("strong.light.off", "Paused"),
  h("span.muted", "Messages pass through, and get no lore."),
  button("Resume", () => patch(`${REST}/settings`, settings["proxy.paused"] ? { "proxy.paused": null } : { "proxy.enabled": true }), {
    class: "small",
  }),
];

/** @param {any} account */
function arrived({ record, flow, reply }) {
  // These two are never a turn of the chat.
  const failed = !reply && !["quiet", "impersonate"].includes(record.generation);
  return [
    failed ? h("strong.light.off", "The latest request got no reply") : h("strong.light.on", "Connected"),
    h(
      "span.muted",
      failed ? "It came " : "The latest request came ",
      when(record.created_at),
      failed ? ". " : `, and got ${entries(flow.at(-1)[1])}. `,
      h("a", { href: addressOf("feed") }, "See it in the feed"),
    ),
    failed && record.trace.warnings.map((/** @type {string} */ warning) => h("p.problem", worded(warning))),
  ];
}
