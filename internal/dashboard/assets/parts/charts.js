// Counts by the hour, for the last 24.
import { h } from "../dom.js";
import { number } from "../words.js";

const hour = 3_600_000;
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });

/** @param {number[]} counts */
export function sum(counts) {
  return counts.reduce((a, b) => a + b, 0);
}

/** @param {number[]} trend */
export function sparkline(trend) {
  const most = Math.max(1, ...trend);
  return h("svg.spark", { viewBox: "0 0 96 24", role: "img", "aria-label": `${number(sum(trend))} failures in 24 hours` }, trend.map((count, i) => {
    const height = count ? Math.max(2, (24 * count) / most) : 1;
    return h("rect", { x: 4 * i, y: 24 - height, width: 3, height, class: count > 0 && "some" });
  }));
}

/** @param {{name: string, tone: string, counts: number[]}[]} series */
export function hourChart(series) {
  const most = Math.max(...series.flatMap((s) => s.counts));
  const unit = 10 ** Math.floor(Math.log10(most || 1));
  const top = 2 * Math.ceil((Math.ceil((most || 1) / unit) * unit) / 2);
  const hours = series[0].counts.map((_, i, all) => clock.format((Math.floor(Date.now() / hour) - all.length + 1 + i) * hour));
  return h("figure.chart", null,
    h("div.scale", { "aria-hidden": "true" }, [top, top / 2, 0].map((n) => h("span", null, number(n)))),
    h("div.hours", null, hours.map((start, i) => {
      const label = `From ${start}: ${series.map((s) => `${number(s.counts[i])} ${s.name}`).join(", ")}`;
      return h("div.hour", { title: label, role: "img", "aria-label": label },
        series.map((s) => h("i", { class: s.counts[i] > 0 && s.tone, "--share": s.counts[i] / top })),
        i % 4 === 1 && h("span", null, start));
    })),
    h("figcaption", null, series.map((s) => h("span.legend", { class: s.tone }, `${number(sum(s.counts))} ${s.name}`))));
}
