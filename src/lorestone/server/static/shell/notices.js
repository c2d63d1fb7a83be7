// Short messages in the corner. A warning stays until it is dismissed.

import { find, h } from "../core/dom.js";
import { button, iconButton } from "../parts/controls.js";
import { worded } from "../parts/messages.js";

const SHOWN_FOR = 8000;
const MOST = 3;
const CARRIED = "lorestone.notice";

/** @param {string} text @param {{label: string, work: () => unknown}} [offer] Such as a way to undo. */
export function tell(text, offer) {
  // An earlier Undo would take back this change, and not its own.
  find("#notices .passing")?.remove();
  fadeLater(post(text, "passing", offer));
}

/** For what the user didn't do here. It leaves an Undo standing. @param {string} text */
export const mention = (text) => fadeLater(post(text, ""));

/** @param {Element} notice */
function fadeLater(notice) {
  const fade = () => (notice.matches(":hover, :focus-within") ? setTimeout(fade, SHOWN_FOR) : notice.remove());
  setTimeout(fade, SHOWN_FOR);
}

/** @param {string} text */
export const warn = (text) => void post(text, "bad");

/** Opens another document, and says this there. @param {string} address @param {string} text */
export function leaveFor(address, text) {
  sessionStorage.setItem(CARRIED, text);
  location.assign(address);
}

export function tellWhatWasCarried() {
  const text = sessionStorage.getItem(CARRIED);
  sessionStorage.removeItem(CARRIED);
  if (text) post(text, "");
}

/** @param {string} text @param {string} tone @param {{label: string, work: () => unknown}} [offer] */
function post(text, tone, offer) {
  const board = find("#notices");
  const take = async () => {
    await offer?.work();
    notice.remove();
  };
  const notice = h(
    "div.toast",
    { class: tone },
    h("span", worded(text)),
    offer && button(offer.label, take),
    iconButton("close", "Dismiss", () => notice.remove()),
  );
  for (const other of [...board.children]) if (other.firstChild.textContent === notice.firstChild.textContent) other.remove();
  board.append(notice);
  if (board.children.length > MOST) board.firstChild.remove();
  // Shown anew, so that it lies above any dialog.
  board.togglePopover(false);
  board.togglePopover(true);
  return notice;
}
