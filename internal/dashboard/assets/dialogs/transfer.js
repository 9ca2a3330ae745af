// Export and import.
import { request } from "../api.js";
import { download } from "../bytes.js";
import { h } from "../dom.js";
import { toQuery } from "../filters.js";
import { ask, page, redraw, toast } from "../page.js";
import { field, typed } from "../parts/widgets.js";
import { counted, number, size } from "../words.js";
import { reasonField } from "./sending.js";

const partBytes = 32 << 20;

/** Each part but the last ends in a line with the next one's cursor. @param {Blob} part */
async function splitPart(part) {
  const line = /(?:^|\n)(\{"redrive":\d+,"next":"[\w-]+"\}\n)$/.exec(await part.slice(-8192).text())?.[1];
  return line ? { letters: part.slice(0, -line.length), next: String(JSON.parse(line).next) } : { letters: part, next: "" };
}

/** @param {Filters} filters @param {AbortSignal} signal */
export function exportLetters(filters, signal) {
  let bytes = 0;
  ask({
    title: "Export all that match",
    body: () => [
      h("p", null, "As JSON Lines, with every byte and the whole history. For more than fits in a browser, use redrive export."),
      h("p.note", { role: "status" }, bytes > 0 && `${size(bytes)} so far`),
    ],
    confirm: () => "Export",
    async submit() {
      const parts = [];
      let cursor = "";
      bytes = 0;
      do {
        const response = await request(`/v1/export?${toQuery(filters, { cursor, maxBytes: String(partBytes) })}`, { signal });
        const { letters, next } = await splitPart(await response.blob());
        parts.push(letters);
        [cursor, bytes] = [next, bytes + letters.size];
        redraw();
        if (!document.querySelector("dialog[open]")) return;
      } while (cursor);
      download("letters.jsonl", parts);
    },
  });
}

export function importLetters() {
  ask({
    title: "Import letters",
    body: () => [
      field("An export", h("input", { type: "file", name: "file", required: true }),
        "Letters that the store has already stay as they are. For an archive, or more than 4 MB on Lambda, use redrive import."),
      reasonField(),
    ],
    confirm: () => "Import",
    async submit(form) {
      const query = new URLSearchParams({ reason: typed(form, "reason") });
      const response = await request(`/v1/import?${query}`, { method: "POST", body: form.get("file"), headers: { "Content-Type": "application/x-ndjson" } });
      /** @type {Api<"Imported">} */
      const report = await response.json();
      toast(`Imported ${counted(report.imported)}. ${number(report.known)} were there already, and ${number(report.renumbered)} got a new id.`);
      await page.restart();
    },
  });
}
