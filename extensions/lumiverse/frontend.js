/** The drawer tab: the settings, and what the latest replies were given. */

/**
 * @import { SpindleFrontendContext, SpindleFrontendTeardown } from "lumiverse-spindle-types"
 * @typedef {{tool: string, written: {title: string}[]}} ToolUse
 * @typedef {{created_at: string, generation: string, entries: {title: string, reasons: string[]}[], tools: ToolUse[]}} Turn
 * @typedef {{settings: Record<string, string | boolean>, campaigns: string[], turns: Turn[], problem: string}} State
 */

/** @type {Record<string, [label: string, type?: string]>} */
const FIELDS = {
  enabled: ["Bring the lore for each reply", "checkbox"],
  silenceBooks: ["Keep Lumiverse's own world books out", "checkbox"],
  address: ["Server", "url"],
  token: ["Token, for a server on another machine", "password"],
  campaign: ["Campaign"],
};
const STYLE = `
.lorestone { display: grid; gap: 0.7em; padding: 12px; color: var(--lumiverse-text); }
.lorestone label { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0.3em; }
.lorestone :is(select, input:not([type="checkbox"])) { width: 100%; box-sizing: border-box; padding: 6px 10px; color: inherit;
  background: var(--lumiverse-fill); border: 1px solid var(--lumiverse-border); border-radius: var(--lumiverse-radius); }
.lorestone :is(p, ol) { margin: 0; padding: 0; list-style: none; }
.lorestone li { padding: 0.4em 0; border-top: 1px solid var(--lumiverse-border); }
.lorestone small { display: block; color: var(--lumiverse-text-muted); }`;

/** @param {SpindleFrontendContext} ctx @returns {SpindleFrontendTeardown} */
export function setup(ctx) {
  const removeStyle = ctx.dom.addStyle(STYLE);
  const tab = ctx.ui.registerDrawerTab({ id: "lorestone", title: "Lorestone" });
  const status = make("p", { role: "status" });
  const feed = make("ol", {});
  const picker = make("select", { name: "campaign" });
  const controls = Object.entries(FIELDS).map(([name, [, type]]) => (type ? make("input", { name, type }) : picker));
  const save = () => {
    const settings = Object.fromEntries(controls.map((control) => [control.name, Reflect.get(control, property(control))]));
    ctx.sendToBackend({ type: "save", settings });
  };
  const labels = controls.map((control) => make("label", { onchange: save }, FIELDS[control.name][0], control));
  tab.root.append(make("div", { className: "lorestone" }, ...labels, status, make("b", {}, "Latest turns"), feed));

  const stopListening = ctx.onBackendMessage((state) => {
    const { settings, campaigns, turns, problem } = /** @type {State} */ (state);
    const names = new Set(["", String(settings.campaign), ...campaigns]);
    picker.replaceChildren(...[...names].map((value) => make("option", { value }, value || "The character's")));
    for (const control of controls) {
      if (control !== document.activeElement || control === picker) Reflect.set(control, property(control), settings[control.name]);
    }
    status.textContent = problem || "Connected.";
    feed.replaceChildren(...(turns.length ? turns.map(row) : [make("li", {}, "No turn yet.")]));
  });
  const look = () => ctx.sendToBackend({ type: "look" });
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
