// Numbers, times and names as a reader wants them.

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 31536000],
  ["month", 2592000],
  ["week", 604800],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {string} moment */
export function ago(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? relative.format(-Math.floor(seconds / unit[1]), unit[0]) : "just now";
}

/** @param {number} number */
export const figure = (number) => number.toLocaleString("en");

/** @param {number} number @param {string} one @param {string} [many] */
export const count = (number, one, many = `${one}s`) => `${figure(number)} ${number === 1 ? one : many}`;

/** @param {number} number */
export const entries = (number) => count(number, "entry", "entries");

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

/** @param {number} milliseconds */
export const duration = (milliseconds) =>
  milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;

/** `scan_depth` as "Scan depth". @param {string} name */
export const spoken = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** 0.1 and 0.2 make 0.3. What is no fraction stays as it is. @param {unknown} value */
export const rounded = (value) =>
  typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(12)) : value;

/** Any value of a field, as text. @param {unknown} value @returns {string} */
export function spelt(value) {
  if (value == null) return "";
  if (typeof value === "boolean") return value ? "on" : "off";
  if (Array.isArray(value)) return value.map(spelt).join(", ");
  return typeof value === "object" ? JSON.stringify(value) : String(rounded(value));
}

/** @param {string} text @param {number} length */
export function shortened(text, length) {
  const letters = [...text];
  return letters.length > length
    ? `${letters
        .slice(0, length - 1)
        .join("")
        .trimEnd()}…`
    : text;
}

const HUES = new Map(
  Object.entries({
    character: 30,
    person: 30,
    npc: 30,
    place: 160,
    location: 160,
    faction: 305,
    item: 80,
    event: 250,
    setting: 200,
  }),
);

/** The same kind always has the same colour. @param {string} name */
export const hueOf = (name) =>
  HUES.get(name.toLowerCase()) ??
  [...name].reduce((hue, letter) => (hue * 31 + (letter.codePointAt(0) ?? 0)) % 360, 200);
