// Adding a connection, or changing one.

import { put } from "../core/api.js";
import { fill, freshId, h } from "../core/dom.js";
import { checkbox, field, input, select } from "./controls.js";
import { ask, sendBasedOn } from "./dialogs.js";
import { presets } from "./presets.js";

const PROVIDERS = [
  ["openai", "OpenAI-compatible"],
  ["anthropic", "Anthropic"],
  ["gemini", "Gemini's own API"],
  ["cohere", "Cohere"],
];

/** @param {any} [old] */
export function editConnection(old) {
  const provider = select("provider", PROVIDERS, { value: old?.provider ?? "openai" });
  const url = input("url", { type: "url", value: old?.url ?? "" });
  const name = input("name", { required: true, value: old?.name ?? "", readonly: Boolean(old) });
  const models = h("datalist", { id: freshId() });
  const model = input("model", { value: old?.model ?? "" });
  model.setAttribute("list", models.id);
  let suggested = "";
  const own = h(
    "div.stack",
    { hidden: old?.borrow },
    presets((preset) => {
      [url.value, provider.value] = [preset.url, preset.provider ?? "openai"];
      if (!name.value || name.value === suggested) name.value = suggested = preset.name.toLowerCase().replace(" ", "-");
      if (!preset.models) return;
      model.value = preset.models[0] ?? "";
      fill(
        models,
        preset.models.map((value) => h("option", { value })),
      );
    }),
    h("div.fields", field("Provider", provider), field("Address", url)),
    field(
      "Key",
      input("key", { type: "password" }),
      `Kept in a private file, never in the codex.${old ? " Empty keeps the one that it has for this host." : ""}`,
    ),
  );
  const borrow = checkbox("borrow", old?.borrow, { onchange: () => (own.hidden = borrow.checked) });
  const fields = [
    h("div.fields", field("Name", name), field("Model", model), models),
    field("Borrow the chat's own provider and key", borrow),
    own,
  ];
  return ask(old ? `Edit ${old.name}` : "Add a connection", fields, "Save", ({ name, model, key }) => {
    const wanted = borrow.checked ? { borrow: true } : { provider: provider.value, url: url.value, key: key || null };
    const send = (/** @type {object} */ more) =>
      put(`/api/connections/${encodeURIComponent(name)}`, { model, ...wanted, ...more });
    return old ? sendBasedOn(old, send) : send({ new: true });
  });
}
