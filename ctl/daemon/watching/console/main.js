// Signs in, joins the console's parts, and keeps them fresh.
import { forgetToken, hasToken, keepToken, session, takeTokenFromAddress } from "./api.js";
import { refreshCluster } from "./cluster.js";
import { byId, control, onChoice, pause, say } from "./dom.js";
import { chooseChannel, edit, refreshChannels, startEditor } from "./editor.js";
import { refreshOverview } from "./overview.js";
import {
  noteFilter,
  refreshSubscriptions,
  searchFor,
  startSubscriptions,
} from "./subscriptions.js";

const REFRESHES_MS = new Map([
  [refreshOverview, 1000],
  [refreshCluster, 1000],
  [refreshSubscriptions, 2000],
  [refreshChannels, 5000],
]);

/** Shows the console if there is a token, and otherwise asks for one. */
function showDoor(error = "") {
  const isIn = hasToken();
  byId("sign-in").hidden = isIn;
  byId("console").hidden = byId("sign-out").hidden = !isIn;
  say("sign-in-error", error);
  if (isIn) {
    for (const refresh of REFRESHES_MS.keys()) refresh();
  } else {
    byId("token").focus();
  }
}

/** @type {(refresh: () => Promise<void>, milliseconds: number) => Promise<never>} */
async function repeat(refresh, milliseconds) {
  for (;;) {
    await pause(milliseconds);
    if (hasToken()) await refresh().catch(console.error);
  }
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const isKept = keepToken(control("token").value.trim());
  control("token").value = "";
  showDoor(isKept ? "" : "A token is one word of ASCII text.");
});
byId("sign-out").addEventListener("click", () => {
  forgetToken();
  location.reload(); // so that nothing it has shown stays in the page
});
session.addEventListener("unauthorized", () => {
  history.replaceState({ isRefused: true }, "");
  location.reload(); // likewise
});
addEventListener("hashchange", () => takeTokenFromAddress() && location.reload());

startSubscriptions(edit);
startEditor(noteFilter);
onChoice("troubles", "data-search", searchFor);
onChoice("graph", "data-channel", (name) => {
  searchFor(name);
  chooseChannel(name);
});

takeTokenFromAddress();
showDoor(history.state?.isRefused ? "The token is wrong, or has been revoked." : "");
history.replaceState(null, "");
for (const [refresh, milliseconds] of REFRESHES_MS) repeat(refresh, milliseconds);
