// What the ways of making a job need beyond main.js.
import "./editor.js";
import "./form.js";
import "./timing.js";
