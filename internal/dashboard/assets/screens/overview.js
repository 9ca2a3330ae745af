// What is broken, how badly, and whether Redrive itself is keeping up.
import { base, get, token } from "../api.js";
import { h } from "../dom.js";
import { searchLink } from "../filters.js";
import { drawAlert } from "../parts/alert.js";
import { hourChart, sparkline } from "../parts/charts.js";
import { LiveList } from "../parts/livelist.js";
import { card, dotted, empty, tile } from "../parts/widgets.js";
import { absolute, counted, length, number, place, relative } from "../words.js";

const mostAlerts = 5;

/** @param {Api<"Group">} group */
function drawGroup(group) {
  const { origin } = group.sample;
  const held = group.replaySuccess === undefined ? "" : `${Math.floor(100 * group.replaySuccess)}% of replays held`;
  return [
    h("div.what", null,
      h("a.lead.wraps", { href: `#/groups/${group.id}` }, group.title),
      h("p.sub", null, dotted(origin.topic ?? "", origin.service ?? "", `last seen ${relative(group.lastSeen)}`, held))),
    sparkline(group.trend),
    h("strong.count", null, number(group.selected)),
  ];
}

/** @param {Api<"Stats">} stats */
function drawSources(stats) {
  const row = (/** @type {string} */ tone, /** @type {VNode} */ name, /** @type {string} */ note) =>
    h("li.row", null, h("span.dot", { class: tone }), h("div.what", null, name, h("p.sub.wraps", null, note)));
  const idle = stats.endpoints.filter((e) => !stats.sources.some((s) => s.endpoint === e.name));
  return card("Sources", stats.surveyedAt && h("span.note", null, `checked ${relative(stats.surveyedAt)}`),
    stats.endpoints.length === 0 && h("p.pad.note", null, "No broker is connected, so letters arrive by HTTP only."),
    h("ul.rows.bounded", null,
      idle.map((e) => row(e.error ? "bad" : "good", h("strong", null, `Endpoint ${e.name}`), e.error ?? "Connected. It has no dead-letter topics yet.")),
      stats.sources.map((s) => row(s.problem ? "bad" : s.lag > 0 || s.expired > 0 ? "warn" : "good",
        h("a.lead", { href: searchLink({ source: s.topic }) }, place(s)),
        dotted(`${number(s.open)} open`, s.problem ?? (s.lag ? `${number(s.lag)} still to read` : "up to date"), s.expired ? `${number(s.expired)} expired unread` : "")))));
}

function drawWelcome() {
  const credential = token() ? ' -H "Authorization: Bearer $REDRIVE_TOKEN"' : "";
  const ways = [
    ["Read a Kafka cluster", "Redrive finds topics such as orders.DLT and orders-dlq by itself.", "redrive serve --kafka localhost:9092"],
    ["Push a letter from any program", "SQS, RabbitMQ and Pub/Sub go in the config file.",
      `curl ${location.origin}${base}/v1/letters${credential} \\\n  -d '{"origin": {"topic": "orders"}, "value": {"text": "hello"}}'`],
    ["Look around first", "The demo has a broker of its own, and a shop that fails.", "redrive serve --demo"],
  ];
  return h("section.card.welcome", null, h("h1", null, "Nothing is connected yet"), h("p.note", null, "Dead letters show here as soon as there are any."),
    ways.map(([title, text, command]) => [h("h2", null, title), h("p.note", null, text), h("pre.code", { tabindex: 0 }, command)]));
}

/** @param {Api<"Stats">} stats @param {Api<"FiringAlert">[]} alerts */
function drawTiles(stats, alerts) {
  const lag = stats.sources.reduce((total, s) => total + s.lag, 0);
  const down = stats.sources.filter((s) => s.problem).length || stats.endpoints.filter((e) => e.error).length;
  const loud = alerts.filter((a) => !a.mutedUntil && !a.acknowledgedAt).length;
  const oldest = stats.open > 0 && stats.oldestOpen;
  const [intake, why] = stats.storeFull ? ["Stopped", "the store is nearly full"] : down ? ["Failing", `${counted(down, "source")} cannot be read`]
    : [lag ? `${number(lag)} behind` : "Up to date", stats.poisoned ? `${counted(stats.poisoned, "record")} poisoned` : counted(stats.sources.length, "source")];
  return h("div.tiles", null,
    tile("Open letters", number(stats.open), `${number(stats.replayed)} replayed, ${number(stats.dropped)} dropped`, { href: "#/letters" }),
    tile("Oldest open", oldest ? length(Date.now() - Date.parse(oldest)) : "–", oldest ? absolute(oldest) : stats.open ? "not measured yet" : "none is open"),
    tile("Intake", intake, why, { class: (stats.storeFull || down > 0) && "bad" }),
    tile("Firing alerts", number(alerts.length), alerts.length ? `${number(loud)} unanswered` : "all quiet", { href: "#/alerts", class: loud > 0 && "bad" }));
}

/** @param {Route} route @returns {Promise<View>} */
export async function open({ signal }) {
  const groups = new LiveList(async (cursor) => {
    /** @type {Api<"GroupPage">} */
    const found = await get(`/v1/groups?limit=25&cursor=${cursor}`, signal);
    return { rows: found.groups, next: found.next };
  }, (group) => group.id);
  /** @returns {Promise<[Api<"Stats">, Api<"Alerts">, unknown]>} */
  const read = () => Promise.all([get("/v1/stats", signal), get("/v1/alerts", signal), groups.refresh()]);
  let [stats, { alerts }] = await read();
  const refresh = async () => ([stats, { alerts }] = await read());

  const draw = () => {
    if (stats.endpoints.length + stats.open + stats.replaying + stats.replayed + stats.dropped + stats.purged === 0) return drawWelcome();
    return [
      h("h1.unseen", null, "Overview"),
      drawTiles(stats, alerts),
      h("div.columns", null,
        h("div.stack", null,
          card("Last 24 hours", null, hourChart([{ name: "failures", tone: "bad", counts: stats.failures }, { name: "replays", tone: "good", counts: stats.replays }])),
          card("What broke", [groups.drawUpdate(), h("span.note", null, "open letters")],
            groups.rows.length ? groups.draw(drawGroup) : empty("Nothing is open", "Dead letters show here by root cause, as they arrive."))),
        h("div.stack", null,
          drawSources(stats),
          card("Alerts", h("a", { href: "#/alerts" }, alerts.length > mostAlerts ? `All ${number(alerts.length)}` : "Mutes"),
            alerts.length === 0 && h("p.pad.note", null, "None is firing."),
            h("ul.rows", null, alerts.slice(0, mostAlerts).map((alert) => h("li.row", { key: alert.id }, drawAlert(alert, refresh))))))),
    ];
  };
  return { title: "Overview", draw, refresh };
}
