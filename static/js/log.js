// Follows a job's log over a socket. It asks for more only while nobody is reading further up or copying.
import { LogLines } from "./log-lines.js";

const NOT_FOR_US = [4403, 4404];
const card = document.getElementById("log");
const part = (name) => document.getElementById(`log-${name}`);

function follow() {
  const form = card.querySelector("form");
  const { pod, container, previous, search } = form.elements;
  const screen = part("lines");
  const lines = new LogLines(screen, card.dataset.job);
  let socket, retry, state, trouble, held, scrolledUp;
  let failures = 0;

  function address(path, ...leftOut) {
    const fields = [...new FormData(form)].filter(([name, value]) => value && !leftOut.includes(name));
    return Object.assign(new URL(path, location), { search: new URLSearchParams(fields) }).href;
  }

  function connect() {
    hangUp();
    let isFirst = true;
    socket = new WebSocket(address(card.dataset.url, "search").replace("http", "ws"));
    socket.onmessage = ({ data }) => {
      if (isFirst) lines.clear();
      [isFirst, failures, trouble] = [false, 0, ""];
      held = JSON.parse(data);
      if (held.state) offer((state = held.state));
      proceed();
    };
    socket.onclose = ({ code }) => {
      trouble = NOT_FOR_US.includes(code) ? "Stopped: your access has changed. Reload the page." : "Reconnecting";
      if (!NOT_FOR_US.includes(code)) retry = setTimeout(connect, Math.min(500 * 2 ** failures++, 8000));
      describe();
    };
  }

  function hangUp() {
    clearTimeout(retry);
    held = null;
    if (socket) socket.onclose = socket.onmessage = null;
    socket?.close();
  }

  function isBeingRead() {
    const selection = getSelection();
    return scrolledUp || (!selection.isCollapsed && screen.contains(selection.anchorNode));
  }

  function proceed() {
    if (!held || isBeingRead()) return describe();
    lines.add(held.lines);
    held = null;
    if (socket.readyState === WebSocket.OPEN) socket.send("more");
    toEnd();
  }

  function toEnd() {
    screen.parentNode.hidden = !screen.firstChild;
    screen.scrollTop = screen.scrollHeight;
    scrolledUp = false;
    describe();
  }

  function offer({ pods, containers }) {
    for (const [select, names] of [[pod, pods], [container, containers]]) {
      const { value, options } = select;
      const wanted = [...new Set([...names, value])].filter(Boolean);
      if (wanted.join() === [...options].slice(1).map((option) => option.value).join()) continue;
      select.replaceChildren(options[0], ...wanted.map((name) => new Option(name)));
      select.value = value;
    }
    screen.classList.toggle("several", !pod.value && (pods.length > 1 || screen.matches(".several")));
  }

  function say(element, words) {
    if (element.textContent !== words) element.textContent = words;
  }

  function describe() {
    const paused = isBeingRead();
    const following = state?.following && !previous.checked;
    say(part("status"), trouble || (!state ? "Connecting" : !following ? "" : paused ? "Paused" : "Following"));
    part("resume").hidden = !paused;
    part("download").hidden = !state?.pods.length;
    form.hidden = state && !state.pods.length && !pod.value && !screen.firstChild;
    const silence = state && !screen.firstChild ? "Nothing has been printed yet." : "";
    say(part("notices"), state?.notices.join("\n") || silence);
    part("notices").hidden = !part("notices").textContent;
    part("found").hidden = !search.value || !screen.firstChild;
    if (!search.value) return;
    const found = screen.querySelectorAll(":scope > :not([hidden])").length;
    say(part("found").firstChild, `Found in ${found} of the last ${screen.childElementCount} lines.`);
  }

  function link() {
    part("download").href = address(card.dataset.download, "search");
    part("found").lastChild.href = address(card.dataset.download);
    if (part("page")) part("page").href = address(card.dataset.url);
    else history.replaceState(null, "", address(card.dataset.url));
    lines.search(search.value);
    toEnd();
  }

  function choose() {
    state = null;
    lines.clear();
    link();
    connect();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => (target === search ? link() : choose()));
  screen.addEventListener("scroll", () => {
    scrolledUp = screen.scrollTop + screen.clientHeight < screen.scrollHeight - 24;
    proceed();
  });
  document.addEventListener("selectionchange", proceed);
  part("resume").addEventListener("click", () => {
    getSelection().removeAllRanges();
    toEnd();
    proceed();
    screen.focus({ preventScroll: true });
  });
  addEventListener("click", (event) => {
    const name = event.target.dataset.log;
    if (!name || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (![...pod.options].some(({ value }) => value === name)) pod.add(new Option(name));
    pod.value = name;
    choose();
    card.scrollIntoView({ block: "center" });
  });
  // A page kept for the Back button must not keep its logs open.
  addEventListener("pagehide", hangUp);
  addEventListener("pageshow", ({ persisted }) => persisted && choose());
  choose();
}

if (card) follow();
