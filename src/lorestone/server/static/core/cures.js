// The server words its messages for the terminal. Here their commands, flags, keys and ids become a page's words.

/** @typedef {{text: string, page: string, query?: Record<string, string>, campaign?: string}} Link */
/** @typedef {string | Link | {code: string}} Phrase */
/** @typedef {[RegExp, (...found: string[]) => Phrase[] | undefined]} Rule */

const PAGES = /** @type {Record<string, string>} */ ({
  books: "Books and vaults",
  files: "Import and export",
});

/** By a command's first words: the page that does its job, and what to do there. */
const COMMANDS = [
  ["connection add", "connections", "add a connection"],
  ["connection test", "connections", "test it"],
  ["vault sync", "books", "press Sync now"],
  ["vault reconnect", "books", "reconnect it"],
  ["vault", "books"],
  ["book attach", "books", "attach it"],
  ["book detach", "books", "detach it"],
  ["book set .*--permission", "books", "make it read-write"],
  ["book set", "books", "give it a description"],
  ["book", "books"],
  ["tree --build", "tree", "press Build"],
  ["tree summarise", "tree", "write the summaries again"],
  ["tree", "tree"],
  ["optimise-keys", "inbox", "choose Look for work, then Improve keys,"],
  ["inbox", "inbox"],
  ["librarian", "librarian"],
  ["backup .*--restore", "files", "restore"],
  ["(backup|import)", "files"],
  ["(list|history|restore)", "codex"],
  ["chats", "story"],
  ["doctor", "doctor"],
  ["config", "settings"],
];

/** @param {string} page @param {string} [campaign] @returns {Link} */
const linkTo = (page, campaign) => ({ text: PAGES[page] ?? page[0].toUpperCase() + page.slice(1), page, campaign });

/** @param {string} command */
const campaignIn = (command) => command.match(/--campaign ["']?([^"']+)/)?.[1];

/** @param {string} lead The word before the command, which says what part of speech it is. @param {string} command @param {boolean} opens A sentence. */
function pageFor(lead, command, opens) {
  const [, page, deed] = COMMANDS.find(([start]) => new RegExp(`^${start}\\b`).test(command)) ?? [];
  if (!page) return;
  const before = { run: deed ? `${deed} on ` : "open ", with: "on ", "": "" }[lead.trim().toLowerCase()];
  return [capitalised(`${before}the `, opens), linkTo(page, campaignIn(command)), " page"];
}

/** @param {string} text @param {boolean} wanted */
const capitalised = (text, wanted) => (wanted ? text[0].toUpperCase() + text.slice(1) : text);

/** The first that fits a stretch of text takes it. @param {(key: string) => string | undefined} nameOf @returns {Rule[]} */
const rulesFor = (nameOf) => {
  /** @param {string} key @param {string} [command] @returns {Link} */
  const setting = (key, command) => ({
    text: `“${nameOf(key) ?? key}”`,
    page: "settings",
    query: { query: key, for: command && !campaignIn(command) ? "codex" : "" },
    campaign: command && campaignIn(command),
  });
  const switches = /** @type {Record<string, string>} */ ({ true: "switch on ", false: "switch off " });
  return [
    [/its Connect page, or run `[^`]*` with/, () => ["the ", linkTo("connect"), " page, with"]],
    [
      /([Rr])un `lorestone config (\S+) (\S+)([^`]*)`/,
      (all, r, key, value) => {
        const verb = switches[value] ?? (["--unset", "''"].includes(value) ? "clear " : "set ");
        return [capitalised(verb, r === "R"), setting(key, all.slice(0, -1)), verb === "set " ? ` to ${value}` : ""];
      },
    ],
    [/With `lorestone connection add`/, () => ["With ", { text: "a connection", page: "connections" }]],
    [/`lorestone connection add` connects one/, () => [{ text: "Add a connection", page: "connections" }]],
    [/`lorestone review[^`]*`/, () => ["“Review the lore”, under Look for work in the ", linkTo("inbox"), ","]],
    [/`lorestone history [^`]*` shows both, and `[^`]*` takes/, () => ["Its history shows both, and can restore"]],
    [/`lorestone restore [^`]*--version (\d+)` takes/, (_, version) => [`Version ${version} in its history is`]],
    [/`lorestone restore [^`]*`/, () => ["The bin of the ", linkTo("codex")]],
    [/run `lorestone import --undo`, and import it again with --campaign NAME/, () => ["press Undo, and import it there"]],
    [/ ?`lorestone (?:chapters|tree --json|import FILE --list-categories)` [^.]*\./, () => []],
    [/`lorestone vault reconnect` trusts it/, () => pageFor("run", "vault reconnect", false)],
    [/`lorestone book attach` shares it/, () => pageFor("run", "book attach", true)],
    [/Start `lorestone serve` and send/, () => ["Send"]],
    [/come through `lorestone serve`/, () => ["come from ", { text: "your chat client", page: "connect" }]],
    [/`lorestone serve`/, () => ["the other Lorestone"]],
    [/with `lorestone vault resolve [^`]*`, or `[^`]*`/, () => pageFor("with", "vault", false)],
    [
      /(?:(^|[.?!] )|)([Rr]un |[Ww]ith |)`lorestone ([^`]*)`/,
      (_, stop, lead, command) => {
        const said = pageFor(lead, command, stop !== undefined);
        return said && [stop ?? "", ...said];
      },
    ],
    [/If it is a codex, open it with --codex/, () => ["If it is a backup, restore it on the ", linkTo("files"), " page"]],
    [/,? with --ask-key/, () => [" in the Key field"]],
    [/say so with --merge/, () => ["say so"]],
    [/Name one with --card/, () => ["Choose the card's file"]],
    [/name the book with --book/, () => ["choose the book"]],
    [/with --story/, () => ["as a story in chapters"]],
    [/with --as-of/, () => ["as of a chapter"]],
    [/\bno (?:one )?(\w+) with the id [\w-]+/, (_, thing) => [`no such ${thing}`]],
    [/cancel the job [\w-]+/, () => ["stop it in the side bar"]],
    [/(?:[Ss]tring|[Ii]t) should match pattern '.*'(?=, not |\.?$)/, () => ["it must be as its description says"]],
    [/`?(?<![\w./-])([a-z]+\.[a-z_]+)(?![\w/-]|\.\w)`?/, (_, key) => (nameOf(key) ? [setting(key)] : undefined)],
    [/`([^`]+)`/, (_, code) => [{ code }]],
  ];
};

/**
 * A command that no page stands in for stays, as code.
 * @param {string} message @param {(key: string) => string | undefined} nameOf A setting's name, if there is one of that key.
 */
export const forPages = (message, nameOf) =>
  rulesFor(nameOf).reduce(
    (phrases, rule) => phrases.flatMap((phrase) => (typeof phrase === "string" ? applied(rule, phrase) : phrase)),
    /** @type {Phrase[]} */ ([message]),
  );

/** @param {Rule} rule @param {string} text */
function applied([pattern, reword], text) {
  /** @type {Phrase[]} */
  const phrases = [];
  let from = 0;
  for (const found of text.matchAll(new RegExp(pattern, "g"))) {
    const said = reword(...found);
    if (!said) continue;
    phrases.push(text.slice(from, found.index), ...said);
    from = found.index + found[0].length;
  }
  return [...phrases, text.slice(from)];
}
