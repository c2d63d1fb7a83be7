// A browser allows six connections to one server, so all its tabs share one stream.

import { follow } from "./stream.js";

const tabs = new BroadcastChannel("lorestone-live");
/** @type {import("./stream.js").Told | undefined} */
let standing;

follow((told) => {
  if (told.kind !== "controller") standing = told;
  tabs.postMessage(told);
});
addEventListener("connect", () => standing && tabs.postMessage(standing));
