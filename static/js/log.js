// The log on a job's page stays at its end, and holds still while someone reads or copies it.
const log = document.getElementById("log");

function isBeingRead() {
  const text = log.querySelector("pre");
  const scrolledUp = text && text.scrollTop + text.clientHeight < text.scrollHeight - 8;
  const selection = getSelection();
  return scrolledUp || text?.scrollLeft || (!selection.isCollapsed && log.contains(selection.anchorNode));
}

if (log) {
  log.addEventListener("htmx:beforeRequest", (event) => {
    if (event.target.matches("[data-refresh]") && (document.hidden || isBeingRead())) event.preventDefault();
  });
  log.addEventListener("htmx:afterSwap", () => log.querySelector("pre")?.scrollTo(0, 1e9));
  addEventListener("click", (event) => {
    if (!event.target.matches("[data-log]")) return;
    event.preventDefault();
    htmx.ajax("GET", event.target.href, { source: log, target: log });
    log.scrollIntoView({ block: "nearest" });
  });
}
