// The scribe's panel: a chat that records what it is told, and answers from the codex.

import { get, post } from "../core/api.js";
import { fill, find, h } from "../core/dom.js";
import { watch } from "../core/live.js";
import { REST } from "../core/start.js";
import { button, checkbox, field, iconButton, input, Refusal, select } from "../parts/controls.js";
import { presets } from "../parts/presets.js";
import { talkView } from "../parts/talk.js";

const [OPEN, ENDPOINT, KEY] = ["open", "endpoint", "key"].map((name) => `lorestone.scribe.${name}`);
// No connection's name has a space.
const TYPED = "typed here";

/** Draws the panel, and gives the button that shows it. @param {boolean} wanted Unless this tab has said otherwise. */
export function scribeButton(wanted) {
  const panel = find("#scribe");
  const show = (/** @type {boolean} */ open) => {
    panel.hidden = !open;
    opener.ariaExpanded = String(open);
    if (open && !panel.firstChild) draw(panel, () => choose(false));
  };
  const choose = (/** @type {boolean} */ open) => {
    show(open);
    sessionStorage.setItem(OPEN, String(open));
    (open ? find("textarea", panel) : opener).focus();
  };
  const opener = button(h("span", "Scribe"), () => choose(panel.hidden), {
    icon: "scribe",
    class: "scribe-button",
    "aria-label": "Scribe",
    "aria-controls": "scribe",
  });
  panel.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && choose(false));
  const roomy = matchMedia("(width >= 75rem)").matches;
  show(roomy && (sessionStorage.getItem(OPEN) ?? String(wanted && matchMedia("(width >= 90rem)").matches)) === "true");
  return opener;
}

/** @param {HTMLElement} panel @param {() => void} close */
function draw(panel, close) {
  /** @type {import("../parts/talk.js").Remark[]} */
  let said = [];
  const model = modelChoice();
  const opening = h(
    "div.stack.tight.muted",
    h("p", "Tell it what happened, and it writes the entries."),
    h("p", "Ask it something, and it answers from the codex and names its sources."),
  );
  const talk = talkView("Tell or ask the scribe", opening, async (content, signal) => {
    const asked = [...said, { role: "user", content }];
    const messages = asked.filter((each) => each.content).map(({ role, content }) => ({ role, content }));
    said = [...asked, await post(`${REST}/scribe/chat`, { messages, ...model.read() }, signal)];
    model.element.open = false;
    await talk.show(said);
  });
  fill(
    panel,
    h(
      "div.row.apart",
      h("h2", "Scribe"),
      h(
        "div.row.tight",
        iconButton("bin", "Clear the conversation", () => talk.show((said = []))),
        iconButton("close", "Close the scribe", close),
      ),
    ),
    model.element,
    talk.element,
  );
}

function modelChoice() {
  const kept = JSON.parse(sessionStorage.getItem(ENDPOINT) ?? "{}");
  const [url, name] = [
    input("url", { type: "url", value: kept.url ?? "", placeholder: "https://…/v1" }),
    input("model", { value: kept.model ?? "" }),
  ];
  const key = input("key", { type: "password", value: sessionStorage.getItem(KEY) ?? "" });
  const remember = checkbox("remember", sessionStorage.getItem(KEY) !== null);
  const source = select("connection", [[TYPED, "Another endpoint"]]);
  const keep = () => {
    typed.hidden = source.value !== TYPED;
    // An address with a query or a password may hold a key.
    sessionStorage.setItem(
      ENDPOINT,
      JSON.stringify({
        source: (kept.source = source.value),
        url: /[?@]/.test(url.value) ? "" : url.value,
        model: name.value,
      }),
    );
    if (remember.checked) sessionStorage.setItem(KEY, key.value);
    else sessionStorage.removeItem(KEY);
  };
  const typed = h(
    "div.stack",
    presets((preset) => ((url.value = preset.url), keep())),
    field("Endpoint", url, "Any that is OpenAI-compatible."),
    field("Model", name),
    field("Key", key),
    field("Remember the key in this tab", remember, "Otherwise it is gone when the page reloads."),
  );
  const element = h(
    "details",
    { oninput: keep },
    h("summary", "Which model"),
    h("div.stack", field("Connection", source), typed),
  );
  // Without the list, an endpoint can still be typed.
  watch(
    () => get("/api/connections"),
    (/** @type {any[]} */ saved) => {
      const names = [...saved.map((each) => each.name), TYPED];
      fill(
        source,
        names.map((value) => h("option", { value }, value === TYPED ? "Another endpoint" : value)),
      );
      source.value = names.includes(kept.source) ? kept.source : names[0];
      typed.hidden = source.value !== TYPED;
    },
  ).catch(() => {});
  const read = () => {
    if (source.value !== TYPED) return { connection: source.value };
    if (url.value && name.value) return { endpoint: { url: url.value, model: name.value, key: key.value } };
    element.open = true;
    throw new Refusal("The scribe needs a model. Give it an endpoint and a model's name above.");
  };
  return { element, read };
}
