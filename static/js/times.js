// Words each <time> in the reader's zone, and keeps durations ticking.
const UNITS = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];
const hour = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const slot = { ...hour, month: "short", day: "numeric" };
const FORMATS = {
  hour,
  slot,
  day: { ...slot, weekday: "short", timeZoneName: "short" },
  thisYear: { ...slot, second: "2-digit" },
  anyYear: { ...slot, second: "2-digit", year: "numeric" },
  exact: { dateStyle: "full", timeStyle: "long", hourCycle: "h23" },
};
// Made on first use, since each is slow to make.
const formatters = {};
const formatter = (name) => (formatters[name] ??= new Intl.DateTimeFormat(undefined, FORMATS[name]));

function duration(seconds, detailed) {
  const first = UNITS.findIndex(([, size]) => seconds >= size || size === 1);
  const [unit, size] = UNITS[first];
  const most = `${Math.floor(seconds / size)} ${unit}`;
  if (!detailed || size === 1) return most;
  const [smaller, smallerSize] = UNITS[first + 1];
  return `${most} ${Math.floor((seconds % size) / smallerSize)} ${smaller}`;
}

function words(time) {
  if (time.className === "span") return duration(parseInt(time.dateTime.slice(2)), true);
  const moment = new Date(time.dateTime);
  const seconds = Math.max(0, (Date.now() - moment) / 1000);
  if (time.className === "for") return duration(seconds, true);
  if (time.className === "in") return moment > Date.now() ? `in ${duration((moment - Date.now()) / 1000, true)}` : "now";
  if (time.className in FORMATS) return formatter(time.className).format(moment);
  if (time.className === "ago") return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
  return formatter(moment.getFullYear() === new Date().getFullYear() ? "thisYear" : "anyYear").format(moment);
}

function tick() {
  for (const time of document.querySelectorAll("time")) {
    const text = words(time);
    if (time.textContent !== text) time.textContent = text;
  }
}

tick();
setInterval(() => document.hidden || tick(), 1000);
addEventListener("live:changed", tick);
addEventListener("htmx:afterSwap", tick);
addEventListener("mouseover", ({ target }) => {
  if (target.matches("time.span")) target.title = `${parseInt(target.dateTime.slice(2)).toLocaleString()} s`;
  else if (target.matches("time")) target.title = formatter("exact").format(new Date(target.dateTime));
});

// The server needs the zone where it sums by day.
const zone = `runyard_zone=${formatter("thisYear").resolvedOptions().timeZone}`;
const isZoneKnown = () => document.cookie.split("; ").includes(zone);
if (!isZoneKnown()) {
  document.cookie = `${zone}; path=${document.documentElement.dataset.root}; max-age=31536000; samesite=lax`;
  if (isZoneKnown() && document.querySelector("[data-in-my-zone]")) location.reload();
}
