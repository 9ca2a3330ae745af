// What fires, and what is muted.
import { get, request } from "../api.js";
import { mute } from "../dialogs/mute.js";
import { h } from "../dom.js";
import { may } from "../page.js";
import { drawAlert } from "../parts/alert.js";
import { LiveList } from "../parts/livelist.js";
import { card, dotted, empty, heading } from "../parts/widgets.js";
import { relative } from "../words.js";

/** @param {Api<"Mute">} m @param {() => Promise<unknown>} reload */
function drawMute(m, reload) {
  const subject = /** @type {const} */ (["alert", "rule", "endpoint", "topic", "group"]).map((part) => (m[part] ? `${part} ${m[part]}` : ""));
  const end = async () => {
    await request(`/v1/mutes/${m.id}`, { method: "DELETE" });
    await reload();
  };
  return h("li.row", { key: m.id },
    h("div.what", null, h("strong", null, dotted(...subject) || "Every alert"), h("p.sub.wraps", null, dotted(`ends ${relative(m.until)}`, m.by ?? "", m.reason ?? ""))),
    may("operator") && h("button.small", { onclick: end }, "Unmute"));
}

/** @param {Route} route @returns {Promise<View>} */
export async function open({ signal }) {
  /** @type {Api<"Alerts">} */
  let all = { alerts: [], mutes: [] };
  const firing = new LiveList(async () => {
    all = await get("/v1/alerts", signal);
    return { rows: all.alerts };
  }, (alert) => alert.id);
  const refresh = () => firing.refresh();
  await refresh();
  const draw = () => [
    heading(null, "Alerts", may("operator") && h("button", { "data-key": "m", onclick: () => mute("Mute alerts", undefined, refresh) }, "Mute…")),
    h("div.columns", null,
      card("Firing", [firing.drawUpdate(), h("span.note", null, all.evaluatedAt ? `evaluated ${relative(all.evaluatedAt)}` : "not evaluated yet")],
        firing.rows.length ? firing.draw((alert) => drawAlert(alert, refresh)) : empty("All quiet", "New groups, regressions, spikes, old letters and stalled intake show here.")),
      card("Mutes", null, all.mutes.length ? h("ul.rows", null, all.mutes.map((m) => drawMute(m, refresh))) : h("p.pad.note", null, "Nothing is muted."))),
  ];
  return { title: "Alerts", draw, refresh };
}
