// The presets of a schedule, and the reader's own zone as the first guess.
const timing = document.getElementById("timing");

if (timing) {
  const zone = document.getElementById("time_zone");
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const isKnown = [...zone.list.options].some((option) => option.value === own);
  if ("guess" in zone.dataset && zone.value === zone.defaultValue && isKnown) zone.value = own;
  timing.addEventListener("click", ({ target: { dataset } }) => {
    if (!dataset.preset) return;
    const schedule = document.getElementById("schedule");
    schedule.value = dataset.preset;
    schedule.dispatchEvent(new Event("input", { bubbles: true }));
  });
}
