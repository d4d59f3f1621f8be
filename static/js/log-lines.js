// The newest lines of a log, in order of time. What a pod printed only ever becomes text nodes.
import { runsOf } from "./log-colours.js";

const MAX_LINES = 3000;
const MAX_CHARACTERS = 600000;
const MAX_PODS = 200;

const make = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });

export class LogLines {
  #search = "";
  #pods = new Map();
  #characters = 0;
  #hues = 0;

  constructor(element, jobName) {
    this.element = element;
    this.prefix = `${jobName}-`;
  }

  clear() {
    this.element.replaceChildren();
    this.#pods.clear();
    this.#characters = this.#hues = 0;
  }

  add(lines) {
    const rows = lines.map((line) => this.#row(line));
    // One pod's lines may arrive after later lines of another.
    let next = null;
    let before = this.element.lastChild;
    for (const row of rows.reverse()) {
      for (; before?.at > row.at; before = before.previousSibling) next = before;
      next = this.element.insertBefore(row, next);
    }
    while (this.element.childElementCount > MAX_LINES || this.#characters > MAX_CHARACTERS) this.#remove(this.element.firstChild);
  }

  search(words) {
    this.#search = words.toLowerCase();
    for (const row of this.element.children) this.#draw(row);
  }

  #row([at, printed, kind, name]) {
    const pod = this.#pod(name);
    if (pod.open?.parentNode) this.#remove(pod.open);
    const [runs, style] = runsOf(printed, kind === "note" ? {} : pod.style);
    const row = Object.assign(make("div", kind), { at, runs, size: printed.length });
    const label = make("span", `pod ink-${pod.hue}`, name.startsWith(this.prefix) ? name.slice(this.prefix.length) : name);
    label.title = at ? `${name}, ${new Date(at * 1000)}` : name;
    row.append(label, make("span", "text"));
    this.#draw(row);
    this.#characters += row.size;
    pod.open = kind === "open" ? row : null;
    if (!pod.open) pod.style = style;
    return row;
  }

  #pod(name) {
    const pod = this.#pods.get(name) ?? { hue: [4, 5, 6, 2, 3][this.#hues++ % 5] };
    this.#pods.delete(name);
    this.#pods.set(name, pod);
    if (this.#pods.size > MAX_PODS) this.#pods.delete(this.#pods.keys().next().value);
    return pod;
  }

  #remove(row) {
    this.#characters -= row.size;
    row.remove();
  }

  #draw(row) {
    const search = this.#search;
    const text = search && row.runs.map(([run]) => run).join("");
    const folded = text.toLowerCase();
    row.hidden = !folded.includes(search);
    if (row.hidden) return;
    if (!search) return row.lastChild.replaceChildren(...row.runs.map(([run, classes]) => (classes ? make("span", classes, run) : run)));
    // A match may span colours, so a found line is drawn without them.
    let from = 0;
    const take = (length) => text.slice(from, (from += length));
    const parts = folded.split(search).flatMap((between) => [take(between.length), make("mark", "", take(search.length))]);
    row.lastChild.replaceChildren(...parts.slice(0, -1));
  }
}
