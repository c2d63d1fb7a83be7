/** Lorestone inside Lumiverse. The server makes every decision; this only carries them out. */

const DEFAULTS = { enabled: true, address: "http://127.0.0.1:7373", token: "", campaign: "", silenceBooks: false };
const SETTINGS = "settings.json";
const NOTE_DEPTH = 4;

/** By chat: the reply that is being written, and whose it is. */
const underWay = new Map();
/** The users whose last call failed, and who have been told. */
const cutOff = new Set();

spindle.registerInterceptor(async (messages, context) => {
  const { userId, chatId } = context;
  const settings = await settingsOf(userId);
  if (!settings.enabled) return messages;
  const story = messages.filter((message) => message.__isChatHistory && message.role !== "system");
  let briefed;
  try {
    briefed = await ask(settings, "POST", "/turns", await asking(messages, story, context, settings));
    cutOff.delete(userId);
  } catch (error) {
    if (!cutOff.has(userId)) spindle.toast.warning(`The chat goes on without lore. ${error.message}`);
    cutOff.add(userId);
    return messages;
  }
  if (briefed.answer) spindle.toast.info(briefed.answer.replace(/^\[Lorestone] /, ""), { duration: 12000 });
  if (briefed.id && makesATurn(context)) underWay.set(chatId, { id: briefed.id, userId });
  return withLore(messages, story, briefed);
}, 100);

spindle.registerWorldInfoInterceptor(async ({ entries, userId }) => {
  const { enabled, silenceBooks } = await settingsOf(userId);
  return { disabled: enabled && silenceBooks && !cutOff.has(userId) ? entries.map((entry) => entry.id) : [] };
});

for (const ending of ["GENERATION_ENDED", "GENERATION_STOPPED"]) {
  spindle.on(ending, async ({ chatId, content, generationType }) => {
    const turn = underWay.get(chatId);
    if (!turn || !makesATurn({ generationType })) return;
    underWay.delete(chatId);
    const settings = await settingsOf(turn.userId);
    // If this is lost, the next turn shows the server the reply.
    await ask(settings, "PUT", `/turns/${turn.id}/reply`, { text: content ?? "" }).catch((error) => spindle.log.warn(error.message));
    await tellFrontend(turn.userId);
  });
}

spindle.onFrontendMessage(async (payload, userId) => {
  if (payload.type === "save") await spindle.userStorage.setJson(SETTINGS, payload.settings, { userId });
  await tellFrontend(userId);
});

async function tellFrontend(userId) {
  const state = { settings: await settingsOf(userId), campaigns: [], turns: [], problem: "" };
  try {
    state.campaigns = (await ask(state.settings, "GET", "/status")).campaigns;
    state.turns = await ask(state.settings, "GET", `/turns?campaign=${encodeURIComponent(state.settings.campaign)}`);
  } catch (error) {
    state.problem = error.message;
  }
  spindle.sendToFrontend(state, userId);
}

async function asking(messages, story, context, settings) {
  const card = context.characterId && (await spindle.characters.get(context.characterId, context.userId).catch(() => null));
  return {
    campaign: settings.campaign,
    chat: context.chatId,
    type: context.isDryRun ? "quiet" : context.generationType,
    character: card?.name ?? "",
    index: story.at(-1)?.sourceIndexInChat ?? null,
    messages: story.map((message) => ({ role: message.role, content: textOf(message), name: message.name ?? "" })),
    prompt: messages.filter((message) => !story.includes(message)).map(textOf).join("\n"),
    always_writes: true,
  };
}

function withLore(messages, story, { blocks, rewrites }) {
  const ahead = new Map();
  for (const block of blocks) {
    const anchor = anchorOf(block, story);
    const role = block.position === "at_depth" ? block.role : "system";
    ahead.set(anchor, [...(ahead.get(anchor) ?? []), { role, content: block.text }]);
  }
  const lore = [...ahead.values()].flat();
  const placed = [...messages, undefined].flatMap((message) => {
    const text = rewrites[story.indexOf(message)];
    const own = text === undefined ? message : text && { ...message, content: text };
    return [...(ahead.get(message) ?? []), ...(own ? [own] : [])];
  });
  return { messages: placed, breakdown: lore.map((each) => ({ messageIndex: placed.indexOf(each), name: "Lorestone" })) };
}

/** The message that a block goes ahead of. With none it goes last. */
function anchorOf({ position, depth }, story) {
  if (["last_user", "outlet"].includes(position)) return story.findLast((message) => message.role === "user");
  const back = position === "at_depth" ? depth : position.endsWith("_note") ? NOTE_DEPTH : story.length;
  return story[Math.max(story.length - back, 0)];
}

async function ask({ address, token }, method, path, body) {
  const headers = { "Content-Type": "application/json", ...(token && { "X-Lorestone-Token": token }) };
  const url = `${address.replace(/\/+$/, "")}/api/extension${path}`;
  const response = await spindle.cors(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error(`No answer from ${address}. Start \`lorestone serve\`.`);
  });
  const answer = response.body ? JSON.parse(response.body) : null;
  if (response.status >= 400) throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
  return answer;
}

async function settingsOf(userId) {
  return { ...DEFAULTS, ...(await spindle.userStorage.getJson(SETTINGS, { fallback: {}, userId })) };
}

function makesATurn({ generationType, isDryRun }) {
  return !isDryRun && !["impersonate", "quiet"].includes(generationType);
}

function textOf({ content }) {
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n");
}
