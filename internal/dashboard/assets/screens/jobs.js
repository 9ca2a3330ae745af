// Every job, newest first.
import { get } from "../api.js";
import { h } from "../dom.js";
import { LiveList } from "../parts/livelist.js";
import { badge, card, dotted, empty, heading, when } from "../parts/widgets.js";
import { drawProgress, titleOf } from "./job.js";

/** @param {Api<"Job">} job */
function drawJob(job) {
  return [
    h("div.what", null,
      h("a.lead", { href: `#/jobs/${job.id}` }, h("span.id", null, `#${job.id}`), titleOf(job)),
      h("p.sub", null, dotted(job.by ?? "", job.canary ? "behind a canary" : "", job.reason ?? "", job.why ?? ""))),
    h("div.mini", null, drawProgress(job)),
    h("div.aside", null, badge(job.state), when(job.createdAt)),
  ];
}

/** @param {Route} route @returns {Promise<View>} */
export async function open({ signal }) {
  const jobs = new LiveList(async (cursor) => {
    /** @type {Api<"JobPage">} */
    const found = await get(`/v1/jobs?cursor=${cursor}`, signal);
    return { rows: found.jobs, next: found.next };
  }, (job) => job.id);
  await jobs.load();
  const draw = () => [
    heading(null, "Jobs"),
    card("Newest first", jobs.drawUpdate(), jobs.rows.length ? jobs.draw(drawJob)
      : empty("No jobs yet", "Replaying or dropping a group, or the letters of a search, makes one.", h("a.button", { href: "#/" }, "See what broke"))),
  ];
  return { title: "Jobs", draw, refresh: () => jobs.refresh() };
}
