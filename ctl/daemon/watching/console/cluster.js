// A cluster: its appliances, the traffic between them, and what has failed and recovered.
import { call } from "./api.js";
import { byId, cell, html, say, show, svg } from "./dom.js";
import { brief, counted } from "./format.js";

/** @typedef {{name: string, state: string, drained: boolean, faults: string[]}} Appliance */
/** @typedef {{name: string, home: string | null, appliances: Record<string, {state: string}>}} Channel */
/** @typedef {{channel: string, from: string, to: string, kind: string, events: number, bytes: number}} Flow */
/** @typedef {{from: string, to: string, kind: string, events: number, bytes: number}} Traffic */
/** @typedef {{x: number, y: number}} Place */
/**
 * @typedef {object} Cluster
 * @property {string} name
 * @property {string | null} fault
 * @property {Appliance[]} appliances
 * @property {string[][]} links
 * @property {Channel[]} channels
 * @property {Flow[]} flows
 * @property {{time: string, text: string, bad: boolean}[]} timeline
 */

const BOX = { width: 96, height: 38 };
const STEP = { x: 150, y: 72 };
const TOP = 52;
const LONGEST_NAME = 12;

/** @type {{time: number, flows: Map<string, Flow>}} */
let before = { time: 0, flows: new Map() };
let isAlone = false;

/**
 * Each lies one column beyond the neighbour that is nearest to a home.
 * @param {Cluster} cluster
 */
function placesOf({ appliances, links, channels }) {
  const root = appliances.find(({ name }) => name === channels[0]?.home) ?? appliances[0];
  const columns = new Map(root ? [[root.name, 0]] : []);
  for (const { name: start } of root ? [root, ...appliances] : []) {
    if (!columns.has(start)) columns.set(start, 1);
    for (const [name, column] of columns) {
      for (const other of links.filter((link) => link.includes(name)).flat()) {
        if (!columns.has(other)) columns.set(other, column + 1);
      }
    }
  }
  /** @type {number[]} */
  const rows = [];
  /** @type {Map<string, Place>} */
  const places = new Map();
  for (const [name, column] of columns) {
    rows[column] = (rows[column] ?? -1) + 1;
    places.set(name, { x: 1 + column * STEP.x, y: TOP + rows[column] * STEP.y });
  }
  return places;
}

/**
 * The rates from each appliance to each other, over all channels.
 * @param {Flow[]} flows
 */
function trafficOf(flows) {
  const time = performance.now() / 1000;
  const keyOf = (/** @type {Flow} */ flow) => `${flow.from} ${flow.to} ${flow.channel}`;
  /** @type {Map<string, Traffic>} */
  const pairs = new Map();
  for (const flow of flows.filter(({ kind }) => kind !== "idle")) {
    const { from, to, kind } = flow;
    const pair = pairs.get(`${from} ${to}`) ?? { from, to, kind, events: 0, bytes: 0 };
    const earlier = before.flows.get(keyOf(flow)) ?? flow;
    pair.events += Math.max(0, flow.events - earlier.events) / (time - before.time);
    pair.bytes += Math.max(0, flow.bytes - earlier.bytes) / (time - before.time);
    if (kind !== "usual") pair.kind = kind;
    pairs.set(`${from} ${to}`, pair);
  }
  before = { time, flows: new Map(flows.map((flow) => [keyOf(flow), flow])) };
  return [...pairs.values()];
}

/**
 * It bows over the appliances that it passes.
 * @param {Place} a
 * @param {Place} b
 */
function curve(a, b) {
  const [x1, y1, x2, y2] = [a.x, a.y, b.x, b.y].map(
    (value, index) => value + (index % 2 ? BOX.height : BOX.width) / 2,
  );
  const columns = Math.abs(x2 - x1) / STEP.x;
  const rise = columns > 1 ? 50 + 12 * Math.min(columns, 5) : 0;
  const [x, y] = [(x1 + x2) / 2 + (columns === 0 ? BOX.width * 1.5 : 0), (y1 + y2) / 2 - rise];
  const middle = { x: (x1 + 2 * x + x2) / 4, y: (y1 + 2 * y + y2) / 4 };
  return { path: svg("path", { d: `M${x1} ${y1}Q${x} ${y} ${x2} ${y2}` }), middle };
}

/** @type {(traffic: Traffic, a: Place, b: Place) => SVGElement} */
function flowLine({ from, to, kind, events, bytes }, a, b) {
  const { path, middle } = curve(a, b);
  const rates = `${brief(Math.round(events))} events and ${brief(Math.round(bytes))} bytes a second`;
  return svg(
    "g",
    { class: `flow ${kind}` },
    svg("title", {}, `${from} to ${to}, ${kind}: ${rates}`),
    path,
    svg("text", { x: middle.x, y: middle.y - 4, "text-anchor": "middle" }, brief(Math.round(events))),
  );
}

/** @type {(appliance: Appliance, place: Place, channels: Channel[]) => SVGElement} */
function applianceBox({ name, state, drained, faults }, { x, y }, channels) {
  const led = channels.filter(({ home }) => home === name).length;
  const isCutOff = channels.some(({ appliances }) => appliances[name]?.state === "cut off");
  const worry = state !== "up" ? state : isCutOff ? "cut off" : faults.length ? "faulty" : "";
  const role = drained ? "drained" : led ? `leads ${led}` : "up";
  return svg(
    "g",
    { class: `appliance ${worry ? "outage" : ""}`, transform: `translate(${x} ${y})` },
    svg("title", {}, [name, ...faults].join("\n")),
    svg("rect", { ...BOX, rx: 3 }),
    svg(
      "text",
      { class: "name", x: 8, y: 16 },
      name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name,
    ),
    svg("text", { class: "state", x: 8, y: 30 }, worry || role),
  );
}

/** @param {Cluster} cluster */
function showCluster(cluster) {
  const { appliances, links, channels } = cluster;
  const places = placesOf(cluster);
  const at = (/** @type {string} */ name) => places.get(name) ?? { x: 0, y: 0 };
  const width = Math.max(0, ...[...places.values()].map(({ x }) => x)) + STEP.x;
  const height = Math.max(0, ...[...places.values()].map(({ y }) => y)) + BOX.height + 1;
  const seen = `${counted(appliances.length, "appliance")}, seen from ${cluster.name}`;
  say("cluster-note", `${seen}; events a second`);
  say("cluster-error", cluster.fault ? `Out of touch with the cluster: ${cluster.fault}` : "");
  show(byId("topology"), [
    svg(
      "svg",
      { width, height },
      ...links.map(([a, b]) => curve(at(a), at(b)).path),
      ...trafficOf(cluster.flows).map((each) => flowLine(each, at(each.from), at(each.to))),
      ...appliances.map((each) => applianceBox(each, at(each.name), channels)),
    ),
  ]);
  const rows = cluster.timeline.map(({ time, text, bad }) =>
    html("tr", { class: bad ? "outage" : "" }, cell(time.slice(11, 21), "code"), cell(text, "wide")),
  );
  show(byId("timeline"), rows.reverse());
}

export async function refreshCluster() {
  if (isAlone) return;
  // The status says so first, since a browser logs every refusal as an error.
  if (byId("cluster").hidden) {
    const { body } = await call("GET", "/v1/status");
    isAlone = body !== undefined && !body.cluster;
    if (!body?.cluster) return;
  }
  const { status, body } = await call("GET", "/v1/cluster");
  isAlone = status === 403;
  if (body) byId("cluster").hidden = false;
  byId("cluster").classList.toggle("outdated", !body);
  if (body) showCluster(body);
}
