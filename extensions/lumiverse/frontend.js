/** The drawer tab: the settings, sending a book, and what the latest replies were given. */

/**
 * @import { SpindleFrontendContext, SpindleFrontendTeardown } from "lumiverse-spindle-types"
 * @typedef {{tool: string, written: {title: string}[]}} ToolUse
 * @typedef {{created_at: string, generation: string, entries: {title: string, reasons: string[]}[], tools: ToolUse[]}} Turn
 * @typedef {{character: string, campaign: string, campaigns: string[], books: {id: string, name: string}[]}} Choices
 * @typedef {Choices & {settings: Record<string, unknown>, turns: Turn[], memory: {enabled: boolean, summary: string} | null, sent: string, problem: string}} State
 */

/** @type {Record<string, [label: string, type: string]>} */
const FIELDS = {
  enabled: ["Bring the lore for each reply", "checkbox"],
  silenceBooks: ["Keep Lumiverse's own world books out", "checkbox"],
  address: ["Server", "url"],
  token: ["Token, for a server on another machine", "password"],
};
const STYLE = `
.lorestone { display: grid; gap: 0.7em; padding: 12px; color: var(--lumiverse-text); }
.lorestone label { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0.3em; }
.lorestone :is(select, button, input:not([type="checkbox"])) { width: 100%; box-sizing: border-box; padding: 6px 10px; color: inherit;
  background: var(--lumiverse-fill); border: 1px solid var(--lumiverse-border); border-radius: var(--lumiverse-radius); }
.lorestone :is(p, ol) { margin: 0; padding: 0; list-style: none; }
.lorestone li { padding: 0.4em 0; border-top: 1px solid var(--lumiverse-border); }
.lorestone small { display: block; color: var(--lumiverse-text-muted); }`;

/** @param {SpindleFrontendContext} ctx @returns {SpindleFrontendTeardown} */
export function setup(ctx) {
  const removeStyle = ctx.dom.addStyle(STYLE);
  const tab = ctx.ui.registerDrawerTab({ id: "lorestone", title: "Lorestone" });
  /** @param {string} type @param {object} [more] */
  const order = (type, more) => ctx.sendToBackend({ type, characterId: ctx.getActiveChat().characterId, ...more });
  const [status, sent] = [make("p", { role: "status" }), make("p", { ariaLive: "polite" })];
  const [feed, whose, shelf] = [make("ol", {}), make("span", {}), make("select", {})];
  const picker = make("select", { onchange: () => order("choose", { campaign: picker.value }) });
  const controls = Object.entries(FIELDS).map(([name, [, type]]) => {
    const control = make("input", { name, type });
    control.onchange = () => order("save", { settings: { [name]: control[property(control)] } });
    return control;
  });
  const [memory, remembering] = [make("input", { name: "memory", type: "checkbox" }), make("small", {})];
  memory.onchange = () => order("remember", { enabled: memory.checked });
  const send = make("button", { type: "button" }, "Send it to Lorestone");
  send.onclick = () => {
    sent.textContent = "Sending…";
    order("send", { bookId: shelf.value });
  };
  tab.root.append(
    make(
      "div",
      { className: "lorestone" },
      ...controls.map((control) => make("label", {}, FIELDS[control.name][0], control)),
      status,
      make("label", {}, whose, picker),
      make("label", {}, "Memory: keep the story so far, lasting facts and the scene", memory),
      remembering,
      make("label", {}, "World book", shelf),
      send,
      sent,
      make("b", {}, "Latest turns"),
      feed,
    ),
  );

  const stopListening = ctx.onBackendMessage((payload) => {
    const state = /** @type {State} */ (payload);
    for (const control of controls) {
      if (control !== document.activeElement) Reflect.set(control, property(control), state.settings[control.name]);
    }
    const names = [...new Set(["", state.campaign, ...state.campaigns])];
    whose.textContent = state.character ? `Campaign for ${state.character}` : "Campaign";
    picker.replaceChildren(...names.map((name) => option(name, name || "Automatic", state.campaign)));
    shelf.replaceChildren(...state.books.map((book) => option(book.id, book.name, shelf.value)));
    send.disabled = !state.books.length;
    sent.textContent = state.sent;
    memory.checked = state.memory?.enabled ?? false;
    remembering.textContent = state.memory?.summary ?? "";
    status.textContent = state.problem || "Connected.";
    feed.replaceChildren(...(state.turns.length ? state.turns.map(row) : [make("li", {}, "No turn yet.")]));
  });
  const look = () => order("look");
  const stopWatching = tab.onActivate(look);
  look();

  return () => {
    stopListening();
    stopWatching();
    removeStyle();
    tab.destroy();
  };
}

/** @param {{type: string}} control */
function property(control) {
  return control.type === "checkbox" ? "checked" : "value";
}

/** @param {string} value @param {string} label @param {string} chosen */
function option(value, label, chosen) {
  return make("option", { value, selected: value === chosen }, label);
}

/** @param {Turn} turn */
function row({ created_at, generation, entries, tools }) {
  return make(
    "li",
    {},
    make("small", {}, `${new Date(created_at).toLocaleTimeString()} · ${generation}`),
    ...(entries.length ? entries.map((each) => make("div", { title: each.reasons.join("; ") }, each.title)) : ["No lore"]),
    ...tools.map((use) => make("small", {}, `${use.tool} ${use.written.map((each) => each.title).join(", ")}`)),
  );
}

/**
 * Text is only ever added as text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} properties @param {...(Node | string)} children
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
