// Shows GET /v1/overview: the verdict, troubles, charts, channels and workers.
import { call } from "./api.js";
import { roundTicks, showChart } from "./chart.js";
import { byId, cell, html, say, show, svg } from "./dom.js";
import { age, brief, counted, microseconds, percent, whole } from "./format.js";
import { showGraph } from "./graph.js";

/**
 * @typedef {object} Trouble
 * @property {"outage" | "gap" | "slow" | "warning"} kind
 * @property {boolean} active
 * @property {string | null} channel
 * @property {string | null} to
 * @property {string} where
 * @property {string | null} whom
 * @property {string} what
 * @property {number | null} count
 * @property {number | null} seconds_ago
 */
/**
 * @typedef {object} WorkerLoad
 * @property {string} name
 * @property {boolean} hung
 * @property {number} load
 * @property {number} packets
 * @property {number | null} p50_us
 * @property {number | null} p99_us
 */
/**
 * @typedef {object} Overview
 * @property {boolean} ready
 * @property {string} version
 * @property {Trouble[]} troubles the gravest first
 * @property {number} more_troubles
 * @property {import("./graph.js").Channel[]} channels
 * @property {WorkerLoad[]} workers
 * @property {import("./chart.js").Point[]} history
 */

const HIGH_LOAD = 0.8;
const VERDICTS = {
  outage: "Outage",
  gap: "Losing events",
  slow: "Slow subscribers",
  warning: "Warnings",
};

/** @type {Record<string, import("./chart.js").Chart>} */
const CHARTS = {
  "rate-chart": {
    lines: [
      { key: "events", label: "events in", style: "first" },
      { key: "deliveries", label: "deliveries", style: "second" },
      { key: "lost", label: "lost", style: "gap", onlyIfAny: true },
    ],
    format: brief,
    ticks: roundTicks,
  },
  "latency-chart": {
    lines: [
      { key: "p99_us", label: "p99", style: "first" },
      { key: "p50_us", label: "p50", style: "second" },
    ],
    format: microseconds,
    ticks: (highest) =>
      [1, 10, 100, 1e3, 1e4, 1e5].filter((tick) => tick <= 100 || tick < 10 * highest),
    isLogarithmic: true,
  },
  "load-chart": {
    lines: [
      { key: "highest_load", label: "busiest", style: "first" },
      { key: "mean_load", label: "mean", style: "second" },
    ],
    format: percent,
    ticks: () => [0, 0.5, 1],
  },
};

/**
 * The tab's title has it too, for a console that is out of sight.
 * @type {(text: string, style: string) => void}
 */
function showVerdict(text, style) {
  say("verdict", text);
  byId("verdict").className = style;
  document.title = text ? `${text} · Penstock` : "Penstock";
}

/** @param {Trouble} trouble */
function troubleRow(trouble) {
  const search = trouble.to ?? trouble.channel;
  return html(
    "tr",
    {
      class: trouble.active ? trouble.kind : "past",
      ...(search && { "data-search": search, tabindex: 0 }),
    },
    cell(trouble.kind.toUpperCase()),
    cell(trouble.where),
    cell(trouble.whom ?? "–"),
    cell(trouble.count === null ? "–" : whole(trouble.count), "number"),
    cell(age(trouble.seconds_ago), "number"),
    cell(trouble.what, "wide"),
  );
}

/** @param {Overview} overview */
function showTroubles({ troubles, more_troubles: more }) {
  const active = troubles.filter((trouble) => trouble.active);
  if (active.length > 0) {
    showVerdict(VERDICTS[active[0].kind], active[0].kind);
  } else {
    showVerdict("Nothing is being lost", "calm");
  }
  const counts = `${active.length} active, ${troubles.length - active.length} earlier`;
  say(
    "trouble-note",
    troubles.length === 0 ? "none" : counts + (more ? `, and ${whole(more)} more` : ""),
  );
  show(byId("troubles"), troubles.map(troubleRow));
}

/** @param {WorkerLoad} worker */
function workerRow({ name, hung, load, packets, p50_us, p99_us }) {
  const bar = svg("svg", {}, svg("rect", { width: `${hung ? 100 : 100 * load}%`, height: "100%" }));
  const style = load >= HIGH_LOAD ? "warning" : "first";
  return html(
    "tr",
    { class: hung ? "outage" : style },
    cell(name),
    cell(hung ? "HUNG" : percent(load), "number load"),
    html("td", { class: "gauge" }, bar),
    cell(whole(packets), "number"),
    cell(microseconds(p50_us), "number"),
    cell(microseconds(p99_us), "number"),
  );
}

/** @param {Overview} overview */
function showOverview(overview) {
  showTroubles(overview);
  for (const [id, chart] of Object.entries(CHARTS)) showChart(byId(id), chart, overview.history);
  showGraph(
    byId("graph"),
    overview.channels,
    ({ name, state }) =>
      overview.troubles.find(({ active, channel }) => active && channel === name)?.kind ??
      (state === "live" ? "calm" : "past"),
  );
  show(byId("workers"), overview.workers.map(workerRow));
  say(
    "about",
    [
      location.host,
      `version ${overview.version}`,
      counted(overview.channels.length, "channel"),
      new Date().toLocaleTimeString("en-GB"),
    ].join(" · "),
  );
}

export async function refreshOverview() {
  const { status, body, error } = await call("GET", "/v1/overview");
  if (status === 401) return;
  say("overview-error", error ?? "");
  byId("overview").hidden = status === 403;
  // Old numbers must never pass for live ones.
  byId("overview").classList.toggle("outdated", !body);
  if (body) return showOverview(body);
  showVerdict(status === 403 ? "" : "No answer", status === 403 ? "" : "outage");
}
