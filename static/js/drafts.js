// What someone has typed survives a reload, a new sign-in or a change of cluster, until it is submitted.
const SUGGESTED = ["namespace", "queue", "priority_class"]; // Each cluster has its own, unless they were typed.

export function keepDraft(form) {
  const address = new URL(form.getAttribute("action") ?? location.pathname, location);
  const cluster = address.searchParams.get("cluster");
  address.searchParams.delete("cluster");
  const key = `draft:${form.dataset.draft}:${address.pathname}${address.search}`;
  const inputs = [...form.querySelectorAll("input:not([type=hidden], [type=file]), select, textarea")];
  const part = (input) => (input.type === "checkbox" ? "checked" : "value");
  const isBlank = "restore" in form.dataset; // Otherwise it came filled in, as from an import.
  const draft = JSON.parse((isBlank && sessionStorage.getItem(key)) || "{}");
  const untouched = new Set(isBlank ? (draft.untouched ?? SUGGESTED) : []);

  function save() {
    const values = Object.fromEntries(inputs.map((input) => [input.name, input[part(input)]]));
    const text = JSON.stringify({ cluster, values, untouched: [...untouched] });
    if (text.length <= 2 ** 21) sessionStorage.setItem(key, text);
  }

  for (const input of inputs) {
    const value = draft.values?.[input.name] ?? input[part(input)];
    if (value === input[part(input)] || (draft.cluster !== cluster && untouched.has(input.name))) continue;
    // A choice that this cluster lacks is refused by name, and not silently changed.
    if (input.options && ![...input.options].some((each) => each.value === value)) input.add(new Option(value));
    input[part(input)] = value;
    reveal(input);
  }
  form.addEventListener("input", ({ target }) => {
    untouched.delete(target.name);
    save();
  });
  if (!isBlank) document.querySelector(".clusters")?.addEventListener("click", save);
  form.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    if (detail.xhr.getResponseHeader("HX-Redirect")) sessionStorage.removeItem(key);
  });
}

export function reveal(input) {
  input.closest("details")?.setAttribute("open", "");
  input.closest("[data-unused]")?.removeAttribute("hidden");
}
