// One root cause.
import { get } from "../api.js";
import { planJob } from "../dialogs/bulk.js";
import { mute } from "../dialogs/mute.js";
import { h } from "../dom.js";
import { searchLink } from "../filters.js";
import { may } from "../page.js";
import { hourChart } from "../parts/charts.js";
import { Letters } from "../parts/letters.js";
import { drawFailure } from "../parts/trace.js";
import { card, heading, tile, when } from "../parts/widgets.js";
import { absolute, counted, number, relative } from "../words.js";

/** @param {Route} route @returns {Promise<View>} */
export async function open({ id, signal }) {
  const letters = new Letters({ fields: { group: id } }, signal);
  /** @returns {Promise<[Api<"Group">, Api<"Alerts">, unknown]>} */
  const read = () => Promise.all([get(`/v1/groups/${id}`, signal), get("/v1/alerts", signal), letters.refresh()]);
  let [group, { mutes }] = await read();
  const refresh = async () => ([group, { mutes }] = await read());
  // The sample stays, though newer letters come.
  /** @type {Api<"Letter">} */
  const sample = await get(`/v1/letters/${group.sample.id}`, signal);
  const failure = drawFailure(sample.failure, h("a", { href: `#/letters/${sample.id}` }, `From #${sample.id}`));

  const draw = () => {
    const muted = mutes.find((m) => m.group === id && !m.rule);
    const set = { select: { group: id }, count: group.open };
    const hasKeys = letters.pickedIDs().length === 0;
    const inState = (/** @type {"replayed" | "dropped"} */ state) => h("a", { href: searchLink({ group: id, state }) }, `${number(group[state])} ${state}`);
    return [
      heading([h("a", { href: "#/" }, "Overview"), ` / group ${id}`, muted && h("a.badge.warn", { href: "#/alerts" }, `its mute ends ${relative(muted.until)}`)], group.title,
        may("operator") && [
          h("button", { "data-key": "m", onclick: () => mute("Mute this group's alerts", { group: id }, refresh) }, "Mute…"),
          h("button", { "data-key": hasKeys && "d", disabled: !group.open, onclick: () => planJob("drop", set) }, "Drop…"),
          h("button.primary", { "data-key": hasKeys && "r", disabled: !group.open, onclick: () => planJob("replay", set) }, "Replay…"),
        ]),
      h("div.tiles", null,
        tile("Open letters", number(group.open), [inState("replayed"), ", ", inState("dropped")]),
        tile("First seen", when(group.firstSeen), absolute(group.firstSeen)),
        tile("Last seen", when(group.lastSeen), absolute(group.lastSeen)),
        tile("Replays that held", group.replaySuccess === undefined ? "–" : `${Math.floor(100 * group.replaySuccess)}%`,
          group.replays ? `${number(group.cameBack)} of ${counted(group.replays, "replay")} came back` : "none has been tried")),
      h("div.stack", null,
        failure,
        card("Last 24 hours", null, hourChart([{ name: "failures", tone: "bad", counts: group.trend }])),
        letters.draw([letters.drawActions(false), h("a", { href: searchLink({ group: id }) }, "Filter")], "None of this group's letters is open.")),
    ];
  };
  return { title: group.title, draw, refresh };
}
