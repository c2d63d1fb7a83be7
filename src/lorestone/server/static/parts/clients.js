// What to paste where, in each chat client.

import { fill, h } from "../core/dom.js";
import { campaign, start } from "../core/start.js";
import { hasAgent } from "../shell/webmcp.js";
import { chips, copyable } from "./controls.js";

export const BASE = `${location.origin}${start.prefix}/c/${encodeURIComponent(campaign.name)}`;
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
    h("p", "Last, switch your lorebooks off in SillyTavern's World Info. Lorestone brings them now."),
    h("small", "Do you play several characters, each with its own campaign? With the hints, this one address finds each:"),
    copyable(`${location.origin}${start.prefix}/v1`, "the address for all characters"),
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

export function clientPicker() {
  const steps = h("div.stack", CLIENTS.SillyTavern());
  const names = Object.keys(CLIENTS).map((name) => [name, name]);
  return [chips("Chat client", names, "SillyTavern", (name) => fill(steps, CLIENTS[name]())), steps];
}
