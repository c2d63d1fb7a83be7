/** Lorestone inside Lumiverse. The server makes every decision; this only carries them out. */

/**
 * @import { InterceptorContextDTO as Context, LlmMessageDTO as Message } from "lumiverse-spindle-types"
 * @typedef {typeof DEFAULTS & {campaigns: Record<string, string>}} Settings Its `campaigns` are by character's id.
 * @typedef {{userId: string, characterId: string | null}} Company
 * @typedef {{type: string, characterId: string | null, settings?: object, campaign?: string, bookId?: string, enabled?: boolean}} Order
 * @typedef {{position: string, text: string, depth: number, role: Message["role"]}} Block
 * @typedef {{id: string, answer: string, notice: string, borrows: boolean, blocks: Block[], rewrites: Record<number, string>}} Briefed
 */

const DEFAULTS = { enabled: true, address: "http://127.0.0.1:7373", token: "", silenceBooks: false };
const SETTINGS = "settings.json";
const NOTE_DEPTH = 4;
const PAGE = 100;

/** @type {Map<string, Company & {id: string, borrows: boolean}>} By chat: the reply that is being written, and whose it is. */
const underWay = new Map();
/** @type {Set<string | undefined>} The users whose last call failed, and who have been told. */
const cutOff = new Set();
/** @type {Set<string>} The users and characters for whom memory's questions are being fetched. */
const lending = new Set();

spindle.registerInterceptor(async (messages, given) => {
  const { userId, chatId } = given;
  const settings = await settingsOf(userId);
  if (!settings.enabled) return messages;
  const context = await completed(given);
  const { characterId } = context;
  const story = messages.filter((message) => message.__isChatHistory);
  /** @type {Briefed} */
  let briefed;
  try {
    briefed = await ask(settings, "POST", "/turns", await asking(messages, story, context, settings));
    cutOff.delete(userId);
  } catch (error) {
    // An operator's extension serves every user, so each toast names its own.
    if (!cutOff.has(userId)) spindle.toast.warning(`The chat goes on without lore. ${reason(error)}`, { userId });
    cutOff.add(userId);
    return messages;
  }
  const said = briefed.answer || briefed.notice;
  if (said) spindle.toast.info(said.replace(/^\[Lorestone] /, ""), { duration: 12000, userId });
  if (briefed.id && makesATurn(context)) underWay.set(chatId, { id: briefed.id, borrows: briefed.borrows, userId, characterId });
  return withLore(messages, story, briefed);
}, 100);

spindle.registerWorldInfoInterceptor(async ({ entries, userId }) => {
  const { enabled, silenceBooks } = await settingsOf(userId);
  return { disabled: enabled && silenceBooks && !cutOff.has(userId) ? entries.map((entry) => entry.id) : [] };
});

spindle.on("GENERATION_ENDED", finish);
spindle.on("GENERATION_STOPPED", finish);

spindle.onFrontendMessage(async (payload, userId) => {
  const { type, characterId, settings, campaign = "", bookId = "", enabled } = /** @type {Order} */ (payload);
  const company = { userId, characterId };
  if (type === "save") await spindle.userStorage.setJson(SETTINGS, { ...(await settingsOf(userId)), ...settings }, { userId });
  if (type === "choose") await chooseCampaign(company, campaign);
  if (type === "remember") await switchMemory(company, Boolean(enabled)).catch((error) => spindle.log.warn(reason(error)));
  await tellFrontend(company, type === "send" ? await sendBook(company, bookId).catch(reason) : "");
});

/** @param {Company} company @param {string} name Empty leaves the choice to the server. */
async function chooseCampaign({ userId, characterId }, name) {
  const settings = await settingsOf(userId);
  const campaigns = { ...settings.campaigns, [characterId ?? ""]: name };
  await spindle.userStorage.setJson(SETTINGS, { ...settings, campaigns }, { userId });
}

/** Into the character's campaign, which is made if none was chosen. @param {Company} company @param {string} bookId */
async function sendBook(company, bookId) {
  const { userId } = company;
  const [settings, book] = await Promise.all([settingsOf(userId), spindle.world_books.get(bookId, userId)]);
  if (!book) throw new Error("Lumiverse no longer has that book.");
  const campaign = campaignOf(company, settings) || ((await nameOf(company)) || book.name).replaceAll("/", " ");
  const entries = await everyPage((offset) => spindle.world_books.entries.list(bookId, { limit: PAGE, offset, userId }));
  const file = { type: "lumiverse_world_book", name: book.name, description: book.description, entries };
  const report = await ask(settings, "POST", `/books?${new URLSearchParams({ campaign, book: book.name })}`, file);
  await chooseCampaign(company, campaign);
  return [`${book.name}: ${report.added} added, ${report.updated} updated.`, ...report.warnings].join(" ");
}

/** @template Item @param {(offset: number) => Promise<{data: Item[], total: number}>} list */
async function everyPage(list) {
  /** @type {Item[]} */
  const items = [];
  while (true) {
    const { data, total } = await list(items.length);
    items.push(...data);
    if (!data.length || items.length >= total) return items;
  }
}

/** @param {{chatId: string, content?: string, generationType?: string}} ending */
async function finish({ chatId, content, generationType }) {
  const turn = underWay.get(chatId);
  if (!turn || !makesATurn({ generationType })) return;
  underWay.delete(chatId);
  const settings = await settingsOf(turn.userId);
  // If this is lost, the next turn shows the server the reply.
  await ask(settings, "PUT", `/turns/${turn.id}/reply`, { text: content ?? "" }).catch((error) => spindle.log.warn(reason(error)));
  if (turn.borrows) lendModel(turn);
  await tellFrontend(turn);
}

/** @param {Company} company @param {boolean} enabled */
async function switchMemory(company, enabled) {
  const settings = await settingsOf(company.userId);
  const status = await ask(settings, "PUT", `/memory?${await whose(company, settings)}`, { enabled });
  if (enabled && !status.connection) lendModel(company);
}

/** Puts memory's questions to the user's own model, until it has no more. @param {Company} company */
async function lendModel(company) {
  const { userId } = company;
  const key = `${userId} ${company.characterId}`;
  if (lending.has(key)) return;
  lending.add(key);
  try {
    const settings = await settingsOf(userId);
    const query = await whose(company, settings);
    for (let question; (question = await ask(settings, "GET", `/questions?${query}`)); ) {
      /** @type {Message[]} */
      const messages = [{ role: "system", content: question.system }, { role: "user", content: question.prompt }];
      const answer = await spindle.generate.quiet({ type: "quiet", messages, userId }).then(
        (result) => ({ text: /** @type {{content?: string}} */ (result).content ?? "" }),
        (error) => ({ problem: reason(error) }),
      );
      await ask(settings, "PUT", `/questions/${question.id}?${query}`, answer);
    }
  } catch (error) {
    spindle.log.warn(reason(error));
  } finally {
    lending.delete(key);
  }
}

/** @param {Company} company @param {Settings} settings */
async function whose(company, settings) {
  return new URLSearchParams({ campaign: campaignOf(company, settings), character: await nameOf(company) });
}

/** @param {Company} company @param {string} [sent] What became of a book. */
async function tellFrontend(company, sent = "") {
  const { userId } = company;
  const [settings, character] = await Promise.all([settingsOf(userId), nameOf(company)]);
  const campaign = campaignOf(company, settings);
  // Without the permission there are no books to send, and the rest works.
  const shelf = await everyPage((offset) => spindle.world_books.list({ limit: PAGE, offset, userId })).catch(() => []);
  const books = shelf.map(({ id, name }) => ({ id, name }));
  const state = { settings, character, campaign, books, sent, campaigns: [], turns: [], memory: null, problem: "" };
  try {
    state.campaigns = (await ask(settings, "GET", "/status")).campaigns;
    state.memory = await ask(settings, "GET", `/memory?${await whose(company, settings)}`);
    state.turns = await ask(settings, "GET", `/turns?${new URLSearchParams({ campaign, character })}`);
  } catch (error) {
    state.problem = reason(error);
  }
  spindle.sendToFrontend(state, userId);
}

/**
 * Lumiverse hands over less than its types promise: no character, and `dryRun` for `isDryRun`.
 * @param {Context & {dryRun?: boolean}} given @returns {Promise<Context>}
 */
async function completed(given) {
  const chat = given.characterId ? null : await spindle.chats.get(given.chatId, given.userId).catch(() => null);
  return { ...given, characterId: given.characterId ?? chat?.character_id ?? null, isDryRun: given.dryRun ?? given.isDryRun };
}

/** @param {Message[]} messages @param {Message[]} story @param {Context} context @param {Settings} settings */
async function asking(messages, story, context, settings) {
  return {
    campaign: campaignOf(context, settings),
    chat: context.chatId,
    type: context.isDryRun ? "quiet" : context.generationType,
    character: await nameOf(context),
    index: story.at(-1)?.sourceIndexInChat ?? null,
    messages: story.map((message) => ({ role: message.role, content: textOf(message), name: message.name ?? "" })),
    prompt: messages.filter((message) => !story.includes(message)).map(textOf).join("\n"),
    always_writes: true,
    lends: true,
    expand_macros: true,
  };
}

/** @param {Message[]} messages @param {Message[]} story @param {Briefed} briefed */
function withLore(messages, story, { blocks, rewrites }) {
  /** @type {Map<Message | undefined, Message[]>} */
  const ahead = new Map();
  for (const block of blocks) {
    const anchor = anchorOf(block, story);
    const role = block.position === "at_depth" ? block.role : "system";
    ahead.set(anchor, [...(ahead.get(anchor) ?? []), { role, content: block.text }]);
  }
  const lore = [...ahead.values()].flat();
  const placed = messages.flatMap((message) => {
    const text = rewrites[story.indexOf(message)];
    const own = text === undefined ? message : text && { ...message, content: text };
    return [...(ahead.get(message) ?? []), ...(own ? [own] : [])];
  });
  placed.push(...(ahead.get(undefined) ?? []));
  return { messages: placed, breakdown: lore.map((each) => ({ messageIndex: placed.indexOf(each), name: "Lorestone" })) };
}

/**
 * The message that a block goes ahead of. With none it goes last.
 * @param {Block} block @param {Message[]} story
 */
function anchorOf({ position, depth }, story) {
  if (["last_user", "outlet"].includes(position)) return story.findLast((message) => message.role === "user");
  const back = position === "at_depth" ? depth : position.endsWith("_note") ? NOTE_DEPTH : story.length;
  return story[Math.max(story.length - back, 0)];
}

/** @param {Settings} settings @param {string} method @param {string} path @param {object} [body] */
async function ask({ address, token }, method, path, body) {
  const headers = { "Content-Type": "application/json", ...(token && { "X-Lorestone-Token": token }) };
  const url = `${address.replace(/\/+$/, "")}/api/extension${path}`;
  const relayed = await spindle.cors(url, { method, headers, body: body && JSON.stringify(body, wellFormed) }).catch(() => {
    throw new Error(`No answer from ${address}. Start \`lorestone serve\`.`);
  });
  // Spindle's types leave this unknown. The shape is that of its documentation.
  const response = /** @type {{status: number, body: string}} */ (relayed);
  const answer = response.body ? JSON.parse(response.body) : null;
  if (response.status >= 400) throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
  return answer;
}

/**
 * Half of an emoji, left by a cut, would have the whole turn refused.
 * @param {string} _name @param {unknown} value
 */
function wellFormed(_name, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}

/** @param {unknown} error */
function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {string | undefined} userId @returns {Promise<Settings>} */
async function settingsOf(userId) {
  return { ...DEFAULTS, campaigns: {}, ...(await spindle.userStorage.getJson(SETTINGS, { fallback: {}, userId })) };
}

/** @param {Company} company @param {Settings} settings */
function campaignOf({ characterId }, { campaigns }) {
  return campaigns[characterId ?? ""] ?? "";
}

/** @param {Company} company */
async function nameOf({ userId, characterId }) {
  const card = characterId ? await spindle.characters.get(characterId, userId).catch(() => null) : null;
  return card?.name ?? "";
}

/** @param {{generationType?: string, isDryRun?: boolean}} generation */
function makesATurn({ generationType = "normal", isDryRun }) {
  return !isDryRun && !["impersonate", "quiet"].includes(generationType);
}

/** @param {Message} message */
function textOf({ content }) {
  return typeof content === "string" ? content : content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}
