// What someone has typed survives a reload or a new sign-in, until it is submitted.
export function keepDraft(form) {
  const key = `draft:${form.dataset.draft}:${form.getAttribute("action") ?? location.pathname}`;
  const inputs = [...form.querySelectorAll("input:not([type=hidden], [type=file]), select, textarea")];
  const part = (input) => (input.type === "checkbox" ? "checked" : "value");

  function save() {
    const draft = JSON.stringify(Object.fromEntries(inputs.map((input) => [input.name, input[part(input)]])));
    if (draft.length <= 2 ** 21) sessionStorage.setItem(key, draft);
  }

  const draft = "restore" in form.dataset ? JSON.parse(sessionStorage.getItem(key) ?? "{}") : {};
  for (const input of inputs) {
    if (!(input.name in draft) || draft[input.name] === input[part(input)]) continue;
    input[part(input)] = draft[input.name];
    reveal(input);
  }
  form.addEventListener("input", save);
  form.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    if (detail.xhr.getResponseHeader("HX-Redirect")) sessionStorage.removeItem(key);
  });
}

export function reveal(input) {
  input.closest("details")?.setAttribute("open", "");
}
