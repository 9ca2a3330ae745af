// Numbers and times for people.

const numbers = new Intl.NumberFormat("en");

/** @param {number} n */
export function number(n) {
  return numbers.format(n);
}

/** @param {number} n @param {string} noun */
export function counted(n, noun = "letter") {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  return bytes < 1 << 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}

/** @param {number} milliseconds */
export function length(milliseconds) {
  const seconds = Math.max(0, milliseconds / 1000);
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 2 * 86400 ? `${Math.floor(seconds / 3600)} h` : `${number(Math.floor(seconds / 86400))} days`;
}

/** @param {string} time */
export function relative(time) {
  const past = Date.now() - Date.parse(time);
  if (Math.abs(past) < 60_000) return "just now";
  return past > 0 ? `${length(past)} ago` : `in ${length(-past)}`;
}

const times = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

/** @param {string} time */
export function absolute(time) {
  return times.format(new Date(time));
}

/** @param {string} word */
export function capital(word) {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** @param {Api<"Place">} at */
export function place(at) {
  const endpoint = at.endpoint && at.endpoint !== "default" ? at.endpoint : "";
  const position = [at.partition !== undefined && `partition ${at.partition}`, at.offset !== undefined && `offset ${at.offset}`];
  return [[endpoint, at.topic].filter(Boolean).join("/") || "unknown", ...position].filter(Boolean).join(", ");
}
