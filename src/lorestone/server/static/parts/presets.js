// Providers whose address people would otherwise have to look up. Lorestone calls one only once it is saved.

import { h } from "../core/dom.js";
import { button } from "./controls.js";

/** @typedef {{name: string, url: string, provider?: string}} Preset */

/** @type {Preset[]} */
const PRESETS = [
  { name: "OpenRouter", url: "https://openrouter.ai/api/v1" },
  { name: "OpenAI", url: "https://api.openai.com/v1" },
  { name: "Anthropic", url: "https://api.anthropic.com/v1", provider: "anthropic" },
  { name: "Gemini", url: "https://generativelanguage.googleapis.com/v1beta/openai" },
  { name: "DeepSeek", url: "https://api.deepseek.com/v1" },
  { name: "Ollama", url: "http://localhost:11434/v1" },
  { name: "LM Studio", url: "http://localhost:1234/v1" },
  { name: "KoboldCpp", url: "http://localhost:5001/v1" },
];

/** @param {(preset: Preset) => unknown} choose */
export const presets = (choose) =>
  h(
    "div.row.tight",
    { role: "group", "aria-label": "Presets" },
    PRESETS.map((preset) => button(preset.name, () => choose(preset), { class: "chip" })),
  );
