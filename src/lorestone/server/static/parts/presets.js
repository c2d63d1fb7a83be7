// Providers whose address people would otherwise have to look up. Lorestone calls one only once it is saved.

import { post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count } from "../core/words.js";
import { button } from "./controls.js";

/** @typedef {{name: string, url: string, provider?: string, models?: string[]}} Preset */

/** @type {Preset[]} */
const PRESETS = [
  { name: "OpenRouter", url: "https://openrouter.ai/api/v1" },
  { name: "OpenAI", url: "https://api.openai.com/v1" },
  { name: "Anthropic", url: "https://api.anthropic.com/v1", provider: "anthropic" },
  { name: "Gemini", url: "https://generativelanguage.googleapis.com/v1beta/openai" },
  { name: "DeepSeek", url: "https://api.deepseek.com/v1" },
  { name: "Mistral", url: "https://api.mistral.ai/v1" },
  { name: "xAI", url: "https://api.x.ai/v1" },
  { name: "Kimi", url: "https://api.moonshot.ai/v1" },
  { name: "Z.ai", url: "https://api.z.ai/api/paas/v4" },
  { name: "Groq", url: "https://api.groq.com/openai/v1" },
  { name: "NanoGPT", url: "https://nano-gpt.com/api/v1" },
  { name: "Chutes", url: "https://llm.chutes.ai/v1" },
  { name: "Ollama", url: "http://127.0.0.1:11434/v1" },
  { name: "KoboldCpp", url: "http://127.0.0.1:5001/v1" },
  { name: "llama.cpp", url: "http://127.0.0.1:8080/v1" },
  { name: "LM Studio", url: "http://127.0.0.1:1234/v1" },
];

/** @param {(preset: Preset) => unknown} choose @param {(found: Preset) => unknown} [use] For one that Find found. */
export function presets(choose, use = choose) {
  const found = h("div.stack.tight", { role: "status" });
  const find = async () => {
    /** @type {Required<Preset>[]} */
    const servers = await post("/api/local-servers");
    fill(
      found,
      servers.map((server) =>
        h(
          "div.notice.row.apart",
          h("p", h("strong", server.name), " at ", h("code", server.url), ` has ${modelsOf(server.models)}.`),
          button(`Use ${server.name}`, () => use(server)),
        ),
      ),
      !servers.length && h("p.muted", "None of them answers on its usual port. Start yours, or type its address."),
    );
  };
  return h(
    "div.stack.tight",
    h(
      "div.row.tight",
      { role: "group", "aria-label": "Presets" },
      PRESETS.map((preset) => button(preset.name, () => choose(preset), { class: "chip" })),
    ),
    h(
      "div.row.tight",
      button("Find", find, { icon: "search" }),
      h("small", "Looks for Ollama, KoboldCpp, llama.cpp and LM Studio on the machine that runs Lorestone."),
    ),
    found,
  );
}

/** @param {string[]} models */
const modelsOf = (models) => (models.length === 1 ? models[0] : models.length ? count(models.length, "model") : "no model yet");
