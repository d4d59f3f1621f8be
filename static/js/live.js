// Keeps the page equal to the database: names its URL over a socket, and applies what comes back.
import { morph } from "./morph.js";

const SILENCE_MS = 12000; // The server speaks at least every 5 s.
const NOT_FOR_US = [4403, 4404];
const here = () => location.pathname + location.search;
let socket, watchdog, retry;
let failures = 0;

function connect() {
  clearTimeout(retry);
  socket = new WebSocket(`${location.origin.replace("http", "ws")}${document.documentElement.dataset.root}live/`);
  socket.onopen = nameThisPage;
  socket.onmessage = ({ data }) => {
    expectMore();
    const update = JSON.parse(data);
    if (update.url === here()) apply(update);
  };
  socket.onclose = ({ code }) => (NOT_FOR_US.includes(code) ? startOver() : reconnect());
  expectMore();
}

function nameThisPage() {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ url: here() }));
}

function expectMore() {
  clearTimeout(watchdog);
  watchdog = setTimeout(reconnect, SILENCE_MS);
}

function reconnect() {
  clearTimeout(watchdog);
  socket.onclose = socket.onmessage = null;
  socket.close();
  showConnection(false);
  retry = setTimeout(connect, Math.min(250 * 2 ** failures++, 4000) * (0.5 + Math.random() / 2));
}

// Rights have changed, or the sign-in has ended. If a reload just failed to mend that, another will not.
function startOver() {
  if (Date.now() - sessionStorage.getItem("reloaded") < 3000) return reconnect();
  sessionStorage.setItem("reloaded", Date.now());
  location.reload();
}

function showConnection(isOpen) {
  const isLive = isOpen && !document.querySelector(".notice.stale");
  const indicator = document.getElementById("connection");
  const word = isLive ? "Live" : isOpen ? "Stale" : "Reconnecting";
  if (indicator.textContent !== word) indicator.textContent = word;
  indicator.classList.toggle("live", isLive);
  document.getElementById("offline").hidden = isOpen;
}

// One at a time: after any other element, the parser would drop a table row's tags.
const parse = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content.firstChild;

// Kept, because a row comes with these spans empty.
const words = new Map();

function apply({ html, rows, texts = {} }) {
  const fresh = new Map();
  for (const element of html.map(parse)) {
    const shown = document.getElementById(element.id);
    if (!shown) fresh.set(element.id, element);
    // htmx has read the pager's links, so they are replaced and read again.
    else if (shown.id !== "pager") morph(shown, element);
    else if (linksOf(shown) !== linksOf(element)) replace(shown, element);
  }
  const list = document.getElementById("rows");
  if (list && rows !== undefined) arrange(list, rows.split(" ").filter(Boolean), fresh);
  for (const [id, text] of Object.entries(texts)) words.set(id, text);
  for (const [id, text] of words) {
    const span = document.getElementById(id);
    if (!span) words.delete(id);
    else if (span.textContent !== text) span.textContent = text;
  }
  failures = 0;
  showConnection(true);
  dispatchEvent(new Event("live:changed"));
}

const linksOf = (pager) => [...pager.querySelectorAll("a")].join() + pager.textContent;

function replace(shown, element) {
  const focused = shown.contains(document.activeElement) && document.activeElement.rel;
  shown.replaceWith(element);
  htmx.process(element);
  if (focused) element.querySelector(`[rel=${focused}]`)?.focus({ preventScroll: true });
}

function arrange(list, ids, fresh) {
  const focused = document.activeElement;
  for (const row of [...list.children]) if (!ids.includes(row.id)) row.remove();
  ids.forEach((id, index) => {
    const row = fresh.get(id) ?? document.getElementById(id);
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
  if (document.activeElement !== focused) focused.focus({ preventScroll: true }); // Moving a row blurs it.
}

if (document.querySelector("[data-live]")) {
  connect();
  addEventListener("htmx:afterSettle", ({ target }) => target.id === "listing" && nameThisPage());
}
