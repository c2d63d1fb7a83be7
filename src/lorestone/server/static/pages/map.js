// The entries around one entry: those that it links to or names, and those that name it.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go } from "../core/router.js";
import { addressOf, APP } from "../core/start.js";
import { count, entries, hueOf, shortened } from "../core/words.js";
import { badge, chips, empty, entryLink, kindMark, linkButton, folded, panel } from "../parts/controls.js";
import { entryPicker } from "../parts/entry-picker.js";

/** @typedef {{id: string, title: string, kind: string, neighbours: number, hub: boolean, distance: number, via: string | null}} Point */

// With room for the labels in a broad serif, such as Firefox picks on Linux.
const [WIDTH, HEIGHT] = [1020, 660];
const ROW = 38;
const [REACH_X, REACH_Y] = [270, 290];

const LISTED = 40;

/** @param {import("../core/router.js").Page} page */
export default async function map(page) {
  const [entry, depth] = [page.query.get("entry"), page.query.get("depth") ?? "1"];
  const around = (/** @type {string} */ id) => addressOf("map", { entry: id, depth });
  const place = h("div");
  page.head(
    "Map",
    "What is tied to what, by a link or by name.",
    entryPicker("Centre on an entry", "Show", ({ id }) => go(around(id))),
  );
  page.add(place);
  await page.watch(
    () => get(`${APP}/map`, { entry, depth }),
    ({ points, ties, left_off, hubs, orphans }) => {
      const [centre] = points;
      if (!centre)
        return fill(
          place,
          empty(
            "map",
            "Nothing to map yet",
            "Entries that name or link to each other show up here.",
            linkButton("Go to the codex", addressOf("codex")),
          ),
        );
      const list = (/** @type {Point[]} */ some) =>
        h(
          "ul.choices",
          some.map((point) =>
            h(
              "li",
              h(
                "a",
                { href: around(point.id), "aria-current": point.id === centre.id },
                point.title,
                point.neighbours && h("small", count(point.neighbours, "tie")),
              ),
            ),
          ),
        );
      fill(
        place,
        h(
          "div.beside.map",
          h(
            "section.panel",
            h(
              "div.row.apart",
              h(
                "div.row",
                h("h2", entryLink(centre.id, centre.title)),
                kindMark(centre.kind),
                centre.hub && badge("hub", "warn"),
                !centre.neighbours && badge("orphan", "bad"),
              ),
              chips(
                "Reach",
                [
                  ["1", "One step"],
                  ["2", "Two steps"],
                ],
                depth,
                (steps) => go(addressOf("map", { entry: centre.id, depth: steps })),
              ),
            ),
            draw(points, ties, around, inARing(points)),
            draw(points, ties, around, inAColumn(points)),
            h(
              "small",
              "A solid line is a link, a dotted one a mention. A ring marks a hub.",
              left_off && ` ${entries(left_off)} more didn't fit.`,
            ),
          ),
          h(
            "div.stack",
            panel("Hubs", hubs.length ? list(hubs) : h("p.muted", "No entry has far more ties than the rest.")),
            panel(
              "Orphans",
              h(
                "p.muted",
                orphans.length ? `${entries(orphans.length)} with no tie at all.` : "Every entry is tied to another.",
              ),
              list(orphans.slice(0, LISTED)),
              orphans.length > LISTED && folded("The rest", () => list(orphans.slice(LISTED))),
            ),
          ),
        ),
      );
    },
  );
}

/** Each point of the first ring has a slice of the circle, which those beyond it share. @param {Point[]} points */
function inARing([centre, ...rest]) {
  const beyond = (/** @type {Point} */ point) => rest.filter((each) => each.via === point.id);
  const inner = beyond(centre);
  const slots = inner.reduce((sum, point) => sum + Math.max(beyond(point).length, 1), 0);
  const at = (/** @type {number} */ slot, /** @type {number} */ reach) => {
    // Half the points go down each side, evenly by height, so that no two labels meet.
    const half = Math.ceil(slots / 2);
    const [side, height] =
      slot < half ? [1, ((slot + 0.5) / half) * 2 - 1] : [-1, 1 - ((slot - half + 0.5) / (slots - half)) * 2];
    const level = Math.max(-1, Math.min(1, height));
    return {
      x: side * Math.sqrt(1 - (level * 0.94) ** 2) * REACH_X * reach,
      y: level * REACH_Y * (reach < 1 ? 0.8 : 1),
      side: reach < 1 ? 0 : side,
    };
  };
  const places = new Map([[centre.id, { x: 0, y: 0, side: 0 }]]);
  let slot = 0;
  for (const point of inner) {
    const outer = beyond(point);
    places.set(point.id, outer.length ? at(slot + Math.floor(outer.length / 2), 0.55) : at(slot, 1));
    outer.forEach((each, place) => places.set(each.id, at(slot + place, 1)));
    slot += Math.max(outer.length, 1);
  }
  return { name: "ring", places, box: [-WIDTH / 2, -HEIGHT / 2, WIDTH, HEIGHT], letters: 22 };
}

/** For a phone: a row for each point. @param {Point[]} points */
function inAColumn(points) {
  /** @param {Point} point @returns {Point[]} */
  const withThoseBeyond = (point) => [
    point,
    ...points.filter((each) => each.via === point.id).flatMap(withThoseBeyond),
  ];
  const places = new Map(
    withThoseBeyond(points[0]).map((point, row) => [point.id, { x: point.distance * 52, y: row * ROW, side: 1 }]),
  );
  return { name: "column", places, box: [-22, -22, 340, points.length * ROW + 6], letters: 24 };
}

/** @param {Point[]} points @param {[string, string, string][]} ties @param {(id: string) => string} around @param {ReturnType<typeof inARing>} layout */
function draw(points, ties, around, { name, places, box, letters }) {
  const placeOf = (/** @type {string} */ id) => places.get(id) ?? { x: 0, y: 0, side: 0 };
  const via = new Map(points.map((point) => [point.id, point.via]));
  const lines = ties.map(([from, to, tie]) => {
    const [one, other] = [placeOf(from), placeOf(to)];
    const direct = via.get(from) === to || via.get(to) === from;
    const bend = direct ? 0.5 : 0.3;
    const through =
      name === "ring"
        ? [(one.x + other.x) * bend, (one.y + other.y) * bend]
        : [Math.min(one.x, other.x), Math.max(one.y, other.y)];
    return h("path.tie", {
      class: `${tie} ${direct ? "" : "aside"}`,
      d: `M${one.x} ${one.y}Q${through.join(" ")} ${other.x} ${other.y}`,
    });
  });
  const marks = points.map((point) => {
    const { x, y, side } = placeOf(point.id);
    const size = point.distance ? Math.min(4 + Math.sqrt(point.neighbours) * 1.4, 10) : 14;
    const link = document.createElementNS("http://www.w3.org/2000/svg", "a");
    link.setAttribute("href", point.distance ? around(point.id) : addressOf("entry", { id: point.id }));
    link.setAttribute("aria-label", `${point.title}${point.hub ? ", a hub" : ""}`);
    link.append(
      h(
        "g.point",
        { class: point.distance ? "" : "centre", transform: `translate(${x} ${y})`, "--hue": hueOf(point.kind) },
        point.hub && h("circle.halo", { r: size + 4 }),
        h("circle", { r: size }),
        h(
          "text",
          { x: side * (size + 9), y: side ? 5 : size + 22, "text-anchor": ["end", "middle", "start"][side + 1] },
          shortened(point.title, letters),
        ),
      ),
    );
    return link;
  });
  return h(
    "svg.graph",
    { class: name, viewBox: box.join(" "), role: "group", "aria-label": "Graph of ties" },
    lines,
    marks,
  );
}
