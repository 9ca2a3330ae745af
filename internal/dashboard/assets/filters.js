// A selection, between the page's URL, the API's query and a job's body. It has the API's own names.
import { encode, hex } from "./bytes.js";

/** Names that the API does not know are kept, so that it refuses them and a typing mistake never selects everything.
 * @param {string} query @returns {Filters} */
export function parse(query) {
  const given = new URLSearchParams(query);
  const fields = Object.fromEntries(given);
  if (given.size > Object.keys(fields).length) throw new Error("The address has a filter twice. Each takes one value.");
  for (const name of ["since", "until"]) if (/^\d+[smhd]$/.test(fields[name])) fields[name] = toTime(fields[name], name);
  delete fields.key;
  const key = /(?:^|&)key=([^&]*)/.exec(query)?.[1];
  return { fields, key: key === undefined ? undefined : unescapeBytes(key.replaceAll("+", " ")) };
}

/** @param {string} text */
function unescapeBytes(text) {
  const parts = text.split(/%([0-9a-f]{2})/i);
  return Uint8Array.from(parts.flatMap((part, i) => (i % 2 ? [parseInt(part, 16)] : [...new TextEncoder().encode(part)])));
}

/** @param {Filters} filters @param {Record<string, string>} more */
export function toQuery({ fields, key }, more = {}) {
  const escaped = key && Array.from(key, (byte) => String.fromCharCode(byte).replace(/[^\w.-]/, `%${hex(Uint8Array.of(byte))}`)).join("");
  return [new URLSearchParams({ ...fields, ...more }).toString(), key && `key=${escaped}`].filter(Boolean).join("&");
}

/** @param {Filters} filters */
export function toBody({ fields, key }) {
  return { ...fields, key: key && encode(key) };
}

/** @param {Record<string, string>} fields @param {Uint8Array} [key] */
export function searchLink(fields, key) {
  return `#/letters?${toQuery({ fields, key })}`;
}

/** Reads 90m, 2h or 7d as so long ago, and a date with no zone as local. @param {string} text @param {string} name */
export function toTime(text, name) {
  const [, count, unit] = /^(\d+)\s*([smhd])$/.exec(text) ?? [];
  const seconds = { s: 1, m: 60, h: 3600, d: 86400 }[unit];
  const written = /^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00` : /^\d{4}-\d\d-\d\d[T ]/.test(text) && text.replace(" ", "T");
  const time = new Date(seconds ? Date.now() - Number(count) * seconds * 1000 : written || NaN);
  if (Number.isNaN(time.getTime())) throw new Error(`${name} must be a length of time, such as 2h, or a time, such as 2027-01-02 07:00.`);
  return time.toISOString();
}
