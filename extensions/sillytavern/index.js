/** Lorestone inside SillyTavern. The server makes every decision; this only carries them out. */

import { onEntriesLoaded } from "./books.js";
import { inject, registerMacros } from "./injection.js";
import { addPanel } from "./panel.js";
import { tavern } from "./settings.js";
import { markReplies } from "./showing.js";
import { intercept, onReply } from "./turn.js";

const { eventSource, eventTypes } = tavern();

globalThis.lorestoneIntercept = intercept;
registerMacros();
eventSource.on(eventTypes.MESSAGE_RECEIVED, onReply);
eventSource.on(eventTypes.WORLDINFO_ENTRIES_LOADED, onEntriesLoaded);
eventSource.on(eventTypes.CHAT_CHANGED, () => inject([]));
for (const name of ["CHAT_CHANGED", "CHARACTER_MESSAGE_RENDERED", "MESSAGE_SWIPED", "MORE_MESSAGES_LOADED"]) {
  eventSource.on(eventTypes[name], markReplies);
}
await addPanel();
