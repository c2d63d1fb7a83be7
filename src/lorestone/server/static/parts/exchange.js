// One request to the provider and its answer, as they went over the wire.

import { h } from "../core/dom.js";
import { copyable, folded } from "./controls.js";

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** @param {any} content @returns {string} */
const textOf = (content) =>
  Array.isArray(content)
    ? content.map((block) => block?.text ?? JSON.stringify(block)).join("\n")
    : String(content ?? "");

/** The messages as the model read them. @param {any} record */
export function promptOf(record) {
  const body = parsed(record.request);
  const messages = [
    ...(body?.system ? [{ role: "system", content: body.system }] : []),
    ...(Array.isArray(body?.messages) ? body.messages : []),
    ...(typeof body?.prompt === "string" ? [{ role: "prompt", content: body.prompt }] : []),
  ];
  return messages.map((message) =>
    h(
      "div.message",
      h("span.overline", String(message?.role)),
      h("p.text", { dir: "auto" }, textOf(message?.content), message?.tool_calls && JSON.stringify(message.tool_calls)),
    ),
  );
}

/** @param {any} record */
export const rawOf = (record) => [
  folded("Headers", () =>
    copyable(
      Object.entries(record.headers)
        .map((pair) => pair.join(": "))
        .join("\n"),
      "the headers",
    ),
  ),
  folded("Raw request", () => copyable(record.request, "the request")),
  folded("Raw response", () => copyable(record.response, "the response")),
];
