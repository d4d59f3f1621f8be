// Single keys, which give way to typing and dialogs, and can be turned off for speech input.
export const areOn = () => !localStorage.getItem("runyard:no-keys");
export const turn = (on) => localStorage.setItem("runyard:no-keys", on ? "" : "1");

const CHORD_MS = 1500;
const TYPED_IN = "input:not([type=checkbox], [type=radio]), textarea, select";
const bound = new Map();
let first = { key: "", at: 0 };

// Keys are such as "j" or "g j". An action that returns false leaves the key to the browser.
export function bind(keys, action) {
  bound.set(keys, action);
}

addEventListener("keydown", (event) => {
  const { key, target, timeStamp } = event;
  if (event.metaKey || event.ctrlKey !== event.altKey) return; // Both at once is AltGr.
  if (target.matches(TYPED_IN) || document.querySelector("dialog[open]")) return;
  if (key?.length === 1 && key !== "?" && !areOn()) return;
  const isSecond = first.key === "g" && timeStamp - first.at < CHORD_MS;
  first = { key: isSecond ? "" : key, at: timeStamp };
  const action = bound.get(isSecond ? `g ${key}` : key);
  if (action && action() !== false) event.preventDefault();
});
