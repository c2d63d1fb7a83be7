// Letting a phone in, over the local network.

import { get, post, remove } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { button, copyable, folded } from "./controls.js";

const CHOICE =
  "Lorestone answers only this computer. It can also listen on your home network, for any device that has a key: the code gives your phone one, and with it all your lore. The traffic isn't encrypted, so leave this off on public Wi-Fi.";

export const phoneFold = () => folded("Use it from my phone", phone);

async function phone() {
  const place = h("div.stack.tight");
  /** @param {{address: string, link?: string, qr_code?: string}} access @returns {unknown} */
  const show = ({ address, link, qr_code }) =>
    fill(
      place,
      h("p", CHOICE),
      link && [
        h("img.qr", { src: qr_code, alt: "A QR code of the address below" }),
        h("p", "Scan this with a phone on the same Wi-Fi. If your computer asks about its firewall, allow private networks."),
        copyable(link, "the phone's address"),
        h("small", "For a chat app on the phone, open Connect there, and copy the address that it shows."),
      ],
      address && !link && h("p", "It is listening, at ", h("code", address), "."),
      h(
        "div.row.tight",
        !link && button(address ? "Let another phone in" : "Let my phone in", async () => show(await post("/api/phone"))),
        address && button("Shut all phones out", async () => (await remove("/api/phone"), show({ address: "" }))),
      ),
    );
  show(await get("/api/phone"));
  return place;
}
