// Who did what, when and why.
import { get } from "../api.js";
import { h } from "../dom.js";
import { LiveList } from "../parts/livelist.js";
import { card, dotted, empty, heading, when } from "../parts/widgets.js";
import { absolute, capital, counted } from "../words.js";

/** @param {Api<"AuditEntry">} e */
function drawEntry(e) {
  const href = e.letter ? `#/letters/${e.letter}` : e.job ? `#/jobs/${e.job}` : undefined;
  return [
    h("div.what", null,
      h(href ? "a.lead" : "strong", { href }, dotted(capital(e.action.replace("-", " ")), e.letter ? `#${e.letter}` : "", e.job ? `job ${e.job}` : "", e.count ? counted(e.count) : "")),
      h("p.sub.wraps", null, dotted(e.by ?? "", e.reason ? `“${e.reason}”` : "", e.detail ?? ""))),
    h("span.note.at", null, when(e.at, absolute)),
  ];
}

/** @param {Route} route @returns {Promise<View>} */
export async function open({ signal }) {
  const log = new LiveList(async (cursor) => {
    /** @type {Api<"AuditPage">} */
    const found = await get(`/v1/audit?cursor=${cursor}`, signal);
    return { rows: found.entries, next: found.next };
  }, (entry) => JSON.stringify(entry));
  await log.load();
  const draw = () => [
    heading(null, "Audit log"),
    card("Newest first", log.drawUpdate(), log.rows.length ? log.draw(drawEntry) : empty("Nothing has been done yet", "Each replay, drop, job, mute and export is recorded here, for good.")),
  ];
  return { title: "Audit log", draw, refresh: () => log.refresh() };
}
