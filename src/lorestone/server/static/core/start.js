// What the server told this document, and the addresses that follow from it.

/** @type {{campaign: {id: string, name: string, own_book_id: string, sample: boolean}, prefix: string, upstream: string, snippet: string, settings: string[], stamp: string}} */
export const start = JSON.parse(document.body.dataset.start ?? "{}");
export const campaign = start.campaign;

/** @typedef {Record<string, string | string[] | number | boolean | null | undefined>} Query */

/** Empty values are left out. @param {string} path @param {Query} [query] */
export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "" && value !== false);
  const pairs = given.flatMap(([name, value]) => [value].flat().map((each) => [name, String(each)]));
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** The chat whose playthrough the page shows, or "canon". Empty is all together. */
export const playthrough = () => new URLSearchParams(location.search).get("playthrough") ?? "";

const AS_OF = `lorestone.as-of.${campaign?.id}`;

/** The chapter that this browser sees the campaign as of. Empty is the whole story. */
export const asOf = () => localStorage.getItem(AS_OF) ?? "";

/** @param {string} chapter */
export const setAsOf = (chapter) => (chapter ? localStorage.setItem(AS_OF, chapter) : localStorage.removeItem(AS_OF));

/** @param {string} page @param {Query} [query] @param {string} [name] Of another campaign. */
export function addressOf(page, query, name = campaign.name) {
  const kept = page === "entry" ? { playthrough: playthrough() } : {};
  return withQuery(`/c/${encodeURIComponent(name)}/${page}`, { ...kept, ...query });
}

/** This campaign's REST routes, and those that only the pages use. */
export const REST = `/api/campaigns/${encodeURIComponent(campaign.name)}`;
export const APP = `/app/c/${encodeURIComponent(campaign.name)}`;
