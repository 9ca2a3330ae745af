// One firing alert.
import { acknowledge, mute } from "../dialogs/mute.js";
import { h } from "../dom.js";
import { may } from "../page.js";
import { relative } from "../words.js";
import { dotted } from "./widgets.js";

/** @param {Api<"FiringAlert">} alert @param {() => Promise<unknown>} reload */
export function drawAlert(alert, reload) {
  const { acknowledgedBy, acknowledgedAt, mutedUntil } = alert;
  return [
    h("span.dot", { class: mutedUntil || acknowledgedAt ? "warn" : "bad" }),
    h("div.what", null,
      // The link's host is the configured one, which may not be how this user reaches Redrive.
      h("a.lead.wraps", { href: `#/${alert.link.split("#/")[1] ?? ""}` }, alert.summary),
      h("p.sub.wraps", null, dotted(alert.rule ?? "", `began ${relative(alert.since)}`, alert.escalated ? "escalated" : "",
        acknowledgedAt ? `acknowledged by ${acknowledgedBy}` : "", mutedUntil ? `its mute ends ${relative(mutedUntil)}` : "")),
      may("operator") && h("div.tools", null,
        !acknowledgedAt && h("button.small", { onclick: () => acknowledge(alert.id, reload) }, "Acknowledge"),
        !mutedUntil && h("button.small", { onclick: () => mute("Mute this alert", { alert: alert.id }, reload) }, "Mute…"))),
  ];
}
