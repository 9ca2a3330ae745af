// Calls to the API, and the token that goes with them.

export const base = document.documentElement.dataset.base ?? "";
const tokenName = `redrive-token${base}`;

export class ApiError extends Error {
  /** @param {number} status Zero if there was no answer. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function token() {
  return sessionStorage.getItem(tokenName) ?? localStorage.getItem(tokenName);
}

/** @param {string | null} value @param {Storage} storage */
export function keepToken(value, storage = sessionStorage) {
  sessionStorage.removeItem(tokenName);
  localStorage.removeItem(tokenName);
  if (value) storage.setItem(tokenName, value);
}

/** JSON that a person typed. It is sent as it is, so that no number passes through a float. */
export class Verbatim {
  /** @param {string} text @param {string} what */
  constructor(text, what) {
    try {
      JSON.parse(text);
    } catch (error) {
      throw new Error(`${what} is not JSON: ${/** @type {Error} */ (error).message}`, { cause: error });
    }
    this.text = text;
  }
}

/** @param {object} body */
function encode(body) {
  const members = Object.entries(body).filter(([, value]) => value !== undefined && value !== "");
  return `{${members.map(([name, value]) => `${JSON.stringify(name)}:${value instanceof Verbatim ? value.text : JSON.stringify(value)}`).join(",")}}`;
}

/** @param {string} path @param {RequestInit} init */
export async function request(path, init = {}) {
  const headers = new Headers(init.headers);
  if (token()) headers.set("Authorization", `Bearer ${token()}`);
  let response;
  try {
    response = await fetch(base + path, { ...init, headers });
  } catch (error) {
    if (init.signal?.aborted) throw error;
    throw new ApiError(0, init.method ? "Redrive did not answer. The change may or may not have been made." : "Redrive does not answer.");
  }
  if (response.ok) return response;
  /** @type {Api<"ErrorModel">} */
  const problem = await response.json().catch(() => ({}));
  const parts = (problem.errors ?? []).map((part) => `${part.location}: ${part.message}`).filter((part) => part !== problem.detail);
  throw new ApiError(response.status, [problem.detail ?? `Redrive answered ${response.status}.`, ...parts].join("\n"));
}

/** @template T @param {string} path @param {AbortSignal} [signal] @returns {Promise<T>} */
export async function get(path, signal) {
  return (await request(path, { signal })).json();
}

/** @template T @param {string} path @param {object} body @param {Record<string, string>} headers @returns {Promise<T>} */
export async function post(path, body = {}, headers = {}) {
  return (await request(path, { method: "POST", body: encode(body), headers: { "Content-Type": "application/json", ...headers } })).json();
}

/** Is get for an answer that quotes a user's JSON. A browser that can keeps the text of its numbers.
 * @param {string} path @param {string} member @returns {Promise<string | undefined>} The member, as JSON. */
export async function getExact(path, member) {
  /** @param {string} _ @param {unknown} value @param {{source: string}} [context] */
  const keep = (_, value, context) => (typeof value === "number" && context && JSON.rawJSON ? JSON.rawJSON(context.source) : value);
  return JSON.stringify(JSON.parse(await (await request(path)).text(), keep)[member], null, 2);
}

export function randomText() {
  return Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
