// From nothing to a chat that gets its lore, in four steps.

import { get, messageOf, patch, put } from "../core/api.js";
import { fill, fillKeyed, find, h } from "../core/dom.js";
import { addressOf, APP, campaign, REST, start } from "../core/start.js";
import { entries } from "../core/words.js";
import { editConnection } from "../parts/connection-dialog.js";
import {
  badge,
  button,
  chips,
  copyable,
  form,
  input,
  linkButton,
  submit,
  when,
  withCode,
} from "../parts/controls.js";
import { sendBasedOn } from "../parts/dialogs.js";
import { memorySwitch } from "../parts/memory.js";
import { MODES, needsModel } from "../parts/modes.js";
import { presets } from "../parts/presets.js";
import { allowedSite, refusedSite } from "../parts/sites.js";
import { tell, warn } from "../shell/notices.js";
import { hasAgent } from "../shell/webmcp.js";

const BASE = `${location.origin}${start.prefix}/c/${encodeURIComponent(campaign.name)}`;
const ADDRESS = `${BASE}/v1`;
const FROM_A_SITE = "Its first message fails, and its site then appears at the top of this page. Press Allow, and send it again.";

/** @type {Record<string, () => import("../core/dom.js").Child>} */
const CLIENTS = {
  SillyTavern: () => [
    h(
      "p",
      "In API Connections, choose Chat Completion and the source Custom. Paste this as the Custom Endpoint, and keep your provider's key there as before.",
    ),
    copyable(ADDRESS, "the address"),
    h(
      "p",
      "Then open Additional Parameters, and paste this under Include Body Parameters. It tells Lorestone of swipes and branches, so that it needn't guess.",
    ),
    copyable(start.snippet, "the hints"),
  ],
  "SillyTavern with Claude": () => [
    h(
      "p",
      "With the source Claude, paste this as the Reverse Proxy, and your provider's key as the proxy password. This source can't send hints.",
    ),
    copyable(ADDRESS, "the address"),
  ],
  "SillyTavern with a local model": () => [
    h("p", "With Text Completion, keep the API type and the templates as they are, and paste this as the API URL."),
    copyable(ADDRESS, "the address"),
  ],
  Lumiverse: () => [
    h("p", "Add a connection with a custom OpenAI-compatible provider, this address and your provider's key."),
    copyable(ADDRESS, "the address"),
  ],
  JanitorAI: () => [
    h("p", "In API Settings, add a proxy configuration with this address, and your provider's model and key."),
    copyable(ADDRESS, "the address"),
    h("p", FROM_A_SITE),
  ],
  RisuAI: () => [
    h("p", "Choose a custom OpenAI-compatible model with this address and your provider's key."),
    copyable(`${ADDRESS}/chat/completions`, "the address"),
    h("p", FROM_A_SITE),
  ],
  Agnai: () => [
    h("p", "Make a third-party preset in OpenAI's chat format with this address, and turn Use Local Requests on."),
    copyable(ADDRESS, "the address"),
    h("p", FROM_A_SITE),
  ],
  "Open WebUI": () => [
    h("p", "Add an OpenAI connection with this address and your provider's key."),
    copyable(ADDRESS, "the address"),
  ],
  "An MCP agent": () => [
    h("p", "Add a server of the kind streamable HTTP. It needs no provider here."),
    copyable(`${BASE}/mcp`, "the address"),
    hasAgent
      ? h("p", "This browser has WebMCP, so its own agent is offered the same tools while a page of Lorestone is open.")
      : [
          h("p", "An agent in the browser needs only WebMCP, which this browser lacks. Start Chrome with this flag."),
          copyable("--enable-features=WebMCP", "the flag"),
        ],
  ],
};

/** @param {import("../core/router.js").Page} page */
export default async function connect(page) {
  const [light, client, forMode] = [
    h("div.beacon", { role: "status" }),
    h("div.stack", CLIENTS.SillyTavern()),
    h("div"),
  ];
  const [refused, allowed, own] = [h("div.stack.tight"), h("div.stack.tight"), h("div.stack.tight")];
  const more = h(
    "div.stack.tight",
    h("h3", "More than one provider?"),
    h("p", "Each connection has an address of its own. Give each of your client's profiles one, and switch there."),
    own,
    h(
      "div",
      button("Add a provider", () => editConnection(), { icon: "add" }),
    ),
  );
  const provider = await providerForm();
  const modes = h(
    "div.pair",
    { role: "radiogroup", "aria-label": "Mode" },
    MODES.map(({ mode, name, calls, about }) =>
      h(
        "label.option",
        h("input", { type: "radio", name: "mode", value: mode }),
        h("span.row.apart", h("strong", name), badge(calls)),
        h("small", about),
      ),
    ),
  );
  let mode = "";
  const showMode = () => (find(`[value="${mode}"]`, modes).checked = true);
  modes.addEventListener("change", (/** @type {any} */ event) =>
    patch(`${REST}/settings`, { "recall.mode": event.target.value }).catch((error) => {
      showMode();
      warn(messageOf(error));
    }),
  );
  const step = (/** @type {string} */ title, /** @type {any[]} */ ...body) => h("li.panel", h("h2", title), body);

  page.head("Connect", "Lorestone stands between your chat client and your provider, and adds the lore on the way.");
  page.add(
    light,
    refused,
    h(
      "ol.steps",
      step("Where do replies come from?", provider, more),
      step(
        "Point your chat client here",
        chips(
          "Chat client",
          Object.keys(CLIENTS).map((name) => [name, name]),
          "SillyTavern",
          (name) => fill(client, CLIENTS[name]()),
        ),
        client,
        allowed,
      ),
      step("How should lore be chosen?", modes, h("small", "Calls are to a model, before each reply."), forMode),
      step("Should it remember?", await memorySwitch(page)),
    ),
  );

  // A token that is limited to its campaigns can't list the connections or the sites.
  await page.watch(
    () =>
      Promise.all([
        get(`${REST}/settings`),
        get("/api/connections").catch(() => null),
        get(`${APP}/feed`, { limit: 1 }),
        get("/api/sites").catch(() => ({ allowed: [], refused: [] })),
      ]),
    ([settings, connections, [latest], sites]) => {
      fillKeyed(refused, sites.refused, String, refusedSite);
      fillKeyed(allowed, sites.allowed, String, allowedSite);
      [refused.hidden, allowed.hidden, more.hidden] = [!sites.refused.length, !sites.allowed.length, !connections];
      fillKeyed(own, (connections ?? []).filter(takesChats), (/** @type {any} */ each) => each.name, ownAddress);
      mode = settings["recall.mode"];
      showMode();
      fill(
        light,
        latest
          ? arrived(latest)
          : [
              h("strong.light", "Waiting for the first request"),
              h("span.muted", "Send a message in your chat client, and this lights up."),
            ],
      );
      fill(forMode, connections?.length === 0 && needsModel(mode) && modelWanted());
    },
  );
}

/** @param {any} connection */
const takesChats = ({ borrow, provider }) => !borrow && provider !== "cohere";

/** @param {any} connection */
const ownAddress = ({ name, url }) =>
  h(
    "div.stack.tight",
    h("small", h("strong", name), `, at ${new URL(url).host}`),
    copyable(`${BASE}/via/${encodeURIComponent(name)}/v1`, `the address for ${name}`),
  );

/** @param {any} account */
const arrived = ({ record, flow, reply }) => [
  h("strong.light.on", "Connected"),
  h(
    "span.muted",
    "The latest request came ",
    when(record.created_at),
    `, and got ${entries(flow.at(-1)[1])}. `,
    h("a", { href: addressOf("feed") }, "See it in the feed"),
  ),
  !reply && record.trace.warnings.map((/** @type {string} */ warning) => h("p.problem", withCode(warning))),
];

const modelWanted = () =>
  h(
    "div.notice.warn.row.apart",
    { role: "status" },
    h("p", "That choice needs a model of its own, and there is no connection yet."),
    h(
      "div.row.tight",
      button("Use the chat's own model", () => put("/api/connections/chat", { borrow: true })),
      linkButton("Add a connection", addressOf("connections")),
    ),
  );

async function providerForm() {
  if (start.upstream)
    return h(
      "p",
      "From ",
      h("code", start.upstream),
      ". Lorestone was started with that address, which overrides any that is saved.",
    );
  const upstream = (await get(`${APP}/settings`)).find((/** @type {any} */ each) => each.key === "proxy.upstream");
  const own = upstream.campaign !== null;
  const address = input("address", {
    type: "url",
    class: "grows",
    value: upstream.campaign ?? upstream.codex ?? "",
    placeholder: "https://…/v1",
    "aria-label": "Provider's address",
  });
  let base = own ? upstream.campaign : upstream.codex;
  const save = async () => {
    const route = own ? `${REST}/settings` : "/api/settings";
    const wanted = { "proxy.upstream": address.value || null };
    const saved = await sendBasedOn({ "proxy.upstream": base }, (based) => patch(route, { ...wanted, ...based }));
    base = address.value ? (address.value = saved["proxy.upstream"]) : null;
    tell("The provider's address is saved.");
  };
  return form(
    save,
    presets(
      ({ url }) => ((address.value = url), address.focus()),
      ({ url }) => ((address.value = url), save()),
    ),
    h("div.row", address, submit("Save")),
    h(
      "small",
      `For ${own ? "this campaign" : "every campaign that has none of its own"}. The key stays in your chat client.`,
    ),
  );
}
