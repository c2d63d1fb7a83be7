/** The drawer tab: the settings, and what the latest replies were given. */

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

export function setup(ctx) {
  const removeStyle = ctx.dom.addStyle(STYLE);
  const tab = ctx.ui.registerDrawerTab({ id: "lorestone", title: "Lorestone" });
  const status = make("p", { role: "status" });
  const feed = make("ol", {});
  const controls = Object.entries(FIELDS).map(([name, [, type]]) => make(type ? "input" : "select", type ? { name, type } : { name }));
  const property = (control) => (control.type === "checkbox" ? "checked" : "value");
  const save = () => {
    const settings = Object.fromEntries(controls.map((control) => [control.name, control[property(control)]]));
    ctx.sendToBackend({ type: "save", settings });
  };
  const labels = controls.map((control) => make("label", { onchange: save }, FIELDS[control.name][0], control));
  tab.root.append(make("div", { className: "lorestone" }, ...labels, status, make("b", {}, "Latest turns"), feed));

  const stopListening = ctx.onBackendMessage(({ settings, campaigns, turns, problem }) => {
    const names = new Set(["", settings.campaign, ...campaigns]);
    controls.at(-1).replaceChildren(...[...names].map((value) => make("option", { value }, value || "The character's")));
    for (const control of controls) {
      if (control !== document.activeElement || control.tagName === "SELECT") control[property(control)] = settings[control.name];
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

function row({ created_at, generation, entries, tools }) {
  return make(
    "li",
    {},
    make("small", {}, `${new Date(created_at).toLocaleTimeString()} · ${generation}`),
    ...(entries.length ? entries.map((each) => make("div", { title: each.reasons.join("; ") }, each.title)) : ["No lore"]),
    ...tools.map((use) => make("small", {}, `${use.tool} ${use.written.map((each) => each.title).join(", ")}`)),
  );
}

/** Text is only ever added as text. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
