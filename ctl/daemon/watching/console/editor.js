// The filter editor: errors in place, a live preview, and changing a subscription's filter.
import { call } from "./api.js";
import { byId, control, html, pause, say, show } from "./dom.js";
import { counted } from "./format.js";

/** @typedef {import("./subscriptions.js").Subscription} Subscription */

const TYPING_PAUSE_MS = 300;
const PAUSE_BETWEEN_PREVIEWS_MS = 2000;
/** Each preview takes a lease, so an editor that is left alone stops. */
const LIVE_FOR_MS = 60_000;
const MOST_EVENTS = 50;

const filter = control("filter");
const channel = control("channel");

/** @type {Subscription | null} */
let subscription = null;
/** Rises with each edit, so that answers about earlier text are ignored. */
let edition = 0;
/** One tab takes one of the appliance's few seats for previews. @type {Promise<unknown>} */
let underWay = Promise.resolve();

/**
 * An error ends in an excerpt of the filter, and a line such as `^~~~ line 2, column 17`.
 * @param {string} error
 * @param {string} text
 * @returns {{message: string, begin: number, end: number} | null}
 */
function locate(error, text) {
  const parts = /^([^]*)\n.*\n *(\^~*) (?:line (\d+), )?column (\d+)$/.exec(error);
  if (!parts) return null;
  const [, message, underline, line = "1", column] = parts;
  const lines = text.split("\n");
  const start = lines.slice(0, Number(line) - 1).reduce((sum, each) => sum + each.length + 1, 0);
  // Columns count characters, and a string's indexes count UTF-16 units.
  const letters = [...(lines[Number(line) - 1] ?? "")];
  const offset = (/** @type {number} */ count) => start + letters.slice(0, count).join("").length;
  const before = Number(column) - 1;
  return { message, begin: offset(before), end: offset(before + underline.length) };
}

function showError(error = "") {
  const text = filter.value;
  const place = locate(error, text);
  // The space gives a last line its height, and an error at the very end something to mark.
  const copy = `${text} `;
  const end = place ? Math.max(place.end, place.begin + 1) : 0;
  show(
    byId("marks"),
    place
      ? [
          new Text(copy.slice(0, place.begin)),
          html("mark", {}, copy.slice(place.begin, end)),
          new Text(copy.slice(end)),
        ]
      : [new Text(copy)],
  );
  say("filter-error", place?.message ?? error);
  filter.setAttribute("aria-invalid", String(place !== null));
}

/** Dims the fields' names, so that the eye falls on the values. @param {string} event */
function eventRow(event) {
  const pieces = event.split(/((?:^| )\w+=)/);
  return html(
    "li",
    {},
    ...pieces.map((piece, index) => (index % 2 ? html("span", { class: "quiet" }, piece) : piece)),
  );
}

function showApply() {
  const button = control("apply");
  button.hidden = subscription?.channel !== channel.value;
  button.disabled =
    subscription?.filter === filter.value || filter.getAttribute("aria-invalid") === "true";
  button.textContent = `Apply to ${subscription?.name}`;
}

/** Previews until the next edit, a refusal, or the end of its time. @param {number} own */
async function previewLive(own) {
  /** @type {string[]} */
  let events = [];
  for (const end = Date.now() + LIVE_FOR_MS; Date.now() < end && !document.hidden;) {
    await underWay;
    if (own !== edition) return;
    const asked = call("POST", "/v1/previews", { channel: channel.value, filter: filter.value });
    underWay = asked;
    const { status, body, error } = await asked;
    if (own !== edition) return;
    showError(error);
    showApply();
    if (body) events = [...body.events.reverse(), ...events].slice(0, MOST_EVENTS);
    show(byId("events"), events.map(eventRow));
    const found = events.length
      ? `a sample of ${counted(events.length, "event")}, the latest first`
      : "no event has passed yet";
    say("editor-note", body ? `live: ${found}` : "");
    if (status >= 400 && status < 500) return;
    await pause(PAUSE_BETWEEN_PREVIEWS_MS);
  }
  if (own === edition) say("editor-note", "paused: press Preview to go on");
}

async function restartPreview(delay = 0) {
  const own = ++edition;
  showError();
  showApply();
  if (!channel.value) return;
  say("editor-note", "listening…");
  await pause(delay);
  await previewLive(own);
}

/** @param {string} name */
export function chooseChannel(name) {
  channel.value = name;
  restartPreview();
}

/** @param {Subscription} chosen */
export function edit(chosen) {
  subscription = chosen;
  filter.value = chosen.filter;
  chooseChannel(chosen.channel);
}

export async function refreshChannels() {
  const { body } = await call("GET", "/v1/channels");
  if (!body) return;
  const chosen = channel.value;
  /** @type {{name: string, schema: string}[]} */
  const channels = body.channels;
  show(
    channel,
    channels.map(({ name, schema }) => html("option", { value: name }, `${name} (${schema})`)),
  );
  if (channels.some(({ name }) => name === chosen)) channel.value = chosen;
}

/** @param {(name: string, filter: string) => void} onApplied */
async function apply(onApplied) {
  if (!subscription) return;
  const [changed, text] = [subscription, filter.value];
  edition += 1;
  const { status, body, error } = await call(
    "PATCH",
    `/v1/subscriptions/${encodeURIComponent(changed.name)}`,
    { filter: text },
  );
  showError(error);
  if (body) {
    changed.filter = text;
    onApplied(changed.name, text);
  }
  const failure =
    status === 0 || status === 500 ? "it may yet be applied; see the table" : "not applied";
  say(
    "editor-note",
    body ? [`in force for ${changed.name}`, ...(body.warnings ?? [])].join("; ") : failure,
  );
  showApply();
}

/** @param {(name: string, filter: string) => void} onApplied */
export function startEditor(onApplied) {
  filter.addEventListener("input", () => restartPreview(TYPING_PAUSE_MS));
  channel.addEventListener("change", () => restartPreview());
  byId("preview").addEventListener("click", () => restartPreview());
  byId("apply").addEventListener("click", () => apply(onApplied));
}
