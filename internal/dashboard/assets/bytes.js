// Keys, values and headers: from the API's form to bytes, and from bytes to something to read.

/** @param {NonNullable<Api<"Bytes">>} encoded @returns {Uint8Array<ArrayBuffer>} */
export function decode(encoded) {
  if (encoded.text !== undefined) return new TextEncoder().encode(encoded.text);
  const binary = atob(encoded.base64 ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {Uint8Array} bytes */
export function encode(bytes) {
  const step = 8192;
  let binary = "";
  for (let i = 0; i < bytes.length; i += step) binary += String.fromCharCode(...bytes.subarray(i, i + step));
  return { base64: btoa(binary) };
}

/** @param {Uint8Array} bytes @param {string} between */
export function hex(bytes, between = " ") {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(between);
}

/** @param {Uint8Array} bytes */
export function hexDump(bytes) {
  const width = 16;
  const lines = [];
  for (let at = 0; at < bytes.length; at += width) {
    const row = bytes.subarray(at, at + width);
    const text = String.fromCharCode(...row.map((byte) => (byte >= 0x20 && byte < 0x7f ? byte : 0x2e)));
    lines.push(`${at.toString(16).padStart(8, "0")}  ${hex(row).padEnd(3 * width)} ${text}`);
  }
  return lines.join("\n");
}

/** One line for a list. @param {Api<"Bytes"> | undefined} encoded */
export function brief(encoded, limit = 200) {
  if (!encoded) return "null";
  if (encoded.text === undefined) return `0x${hex(decode({ base64: encoded.base64?.slice(0, 32) }), "")}${(encoded.base64?.length ?? 0) > 32 ? "…" : ""}`;
  return encoded.text.length > limit ? `${encoded.text.slice(0, limit)}…` : encoded.text || '""';
}

/** @param {string} text */
export function isJSON(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

const jsonTokens = /("[^"\\]*(?:\\.[^"\\]*)*"?)(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],"]+/g;

/** Takes out the space between tokens, and changes nothing else. @param {string} text */
export function compactJSON(text) {
  return Array.from(text.matchAll(jsonTokens), ([token, string, colon]) => (string ? string + (colon ? ":" : "") : token.replace(/\s/g, ""))).join("");
}

/**
 * Lays out the start of some JSON. Each token keeps its own text, since parsing would round 9007199254740993 and shorten 1.10.
 * @param {string} text @returns {[kind: string, text: string][]}
 */
export function layOutJSON(text) {
  const maxIndent = 40;
  /** @type {[string, string][]} */
  const pieces = [];
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, maxIndent))}`;
  for (const [token, string, colon] of text.matchAll(jsonTokens)) {
    /** @type {[string, string]} */
    let piece = ["literal", token];
    if (string) piece = colon ? ["name", `${string}: `] : ["string", string];
    else if (token === "{" || token === "[") piece = (depth++, ["", token + newLine()]);
    else if (token === "}" || token === "]") piece = (depth--, ["", newLine() + token]);
    else if (token === ",") piece = ["", token + newLine()];
    else if (/^[{[]/.test(token)) piece = ["", token[0] + token.at(-1)];
    pieces.push(piece);
  }
  return pieces;
}

/** @param {string} name @param {BlobPart[]} parts */
export function download(name, parts) {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
