// Offers the codex's tools to an agent in the browser, where the browser has a way to.

import { get, messageOf, post } from "../core/api.js";
import { watch } from "../core/live.js";
import { REST } from "../core/start.js";
import { tell, warn } from "./notices.js";

// The draft has moved it from the navigator to the document.
const context = /** @type {any} */ (document).modelContext ?? /** @type {any} */ (navigator).modelContext;

export const hasAgent = Boolean(context?.registerTool);

export function offerTools() {
  if (!hasAgent) return;
  let offered = new AbortController();
  /** @type {string[]} */
  let names = [];
  watch(
    () => get(`${REST}/tools`),
    async (/** @type {any[]} */ tools) => {
      // Earlier drafts take a tool back by its name, and later ones by a signal.
      names.forEach((name) => context.unregisterTool?.(name));
      offered.abort();
      [offered, names] = [new AbortController(), tools.map((tool) => tool.name)];
      await Promise.all(tools.map((tool) => context.registerTool(descriptorOf(tool), { signal: offered.signal })));
    },
  ).catch((error) => warn(`The tools couldn't be offered to your browser's agent. ${messageOf(error)}`));
}

/** @param {any} tool */
const descriptorOf = ({ name, description, parameters, annotations }) => ({
  name,
  description,
  inputSchema: parameters,
  // WebMCP has its own words for "destructive", and for results that hold other people's text.
  annotations: { ...annotations, consequentialHint: annotations.destructiveHint, untrustedContentHint: true },
  async execute(/** @type {object} */ given) {
    const use = await post(`${REST}/tools/${name}`, given ?? {}).catch((error) => ({
      result: messageOf(error),
      failed: true,
      written: [],
    }));
    const { written } = use;
    if (written.length)
      tell(`Your agent wrote to ${written.map((/** @type {any} */ each) => each.title).join(", ")}.`, {
        label: "Undo",
        work: () => post(`${REST}/undo`, { written }),
      });
    return { content: [{ type: "text", text: use.result }], isError: use.failed };
  },
});
