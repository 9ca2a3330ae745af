// The rules of automatic recovery.
import { get } from "../api.js";
import { h } from "../dom.js";
import { card, empty, facts, heading, when } from "../parts/widgets.js";
import { number } from "../words.js";

const verdicts = /** @type {const} */ ([
  ["due", "Would go now"], ["waiting", "Waiting"], ["exhausted", "Left to a person"], ["older", "Older than the rule"], ["blocked", "Cannot go"],
]);

const example = `recovery:
  - name: timeouts
    select: {topic: orders, q: SocketTimeoutException}
    destinations: [orders]`;

/** @param {Api<"RulePreview">} preview @returns {[string, Child][]} */
function previewFacts(preview) {
  return [
    ...verdicts.map(([verdict, label]) => /** @type {[string, Child]} */ (
      [label, [number(preview[verdict].count), preview[verdict].examples?.map((id) => [" ", h("a", { href: `#/letters/${id}` }, `#${id}`)])]])),
    ["Counted", preview.next && `only the newest ${number(preview.scan.examined)}, before the time ran out`],
  ];
}

/** @param {Route} route @returns {Promise<View>} */
export async function open({ signal }) {
  /** @type {Api<"Rules">} */
  let { rules } = await get("/v1/rules", signal);
  /** @type {Map<string, Api<"RulePreview">>} */
  const previews = new Map();

  /** @param {Api<"Rule">} rule */
  const drawRule = (rule) => {
    const preview = previews.get(rule.name);
    const onclick = async () => previews.set(rule.name, await get(`/v1/rules/${encodeURIComponent(rule.name)}/preview`, signal));
    return card(rule.name, [h("span.badge", { class: rule.enabled && "good" }, rule.enabled ? "enabled" : "disabled"), h("button.small", { onclick }, "Preview")],
      rule.problem && h("p.notice.bad", null, rule.problem),
      facts([
        ["Selects", h("code", null, JSON.stringify(rule.select))],
        ["Attempts", rule.attempts],
        ["Budget", `${number(rule.spent)} of ${number(rule.perHour)} spent in the last hour`],
        ["Began", rule.since && when(rule.since)],
        ...(preview ? previewFacts(preview) : []),
      ]));
  };
  const draw = () => [
    heading(null, "Automatic recovery"),
    h("div.stack", null, rules.length ? rules.map(drawRule) : h("section.card", null,
      empty("No rules", "A rule in the config file replays a selection a few times, and then leaves it to a person.", h("pre.code", { tabindex: 0 }, example)))),
  ];
  const refresh = async () => ({ rules } = /** @type {Api<"Rules">} */ (await get("/v1/rules", signal)));
  return { title: "Rules", draw, refresh };
}
