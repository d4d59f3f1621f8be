// "/" searches: this page if it has a search of its own, and otherwise the jobs.
import { bind } from "./shortcuts.js";

const PLACES = ["main [role=search] [type=search]", ".log-page [type=search]", "#searchbar", ".top [type=search]"];

// The admin labels its box with only a picture.
document.getElementById("searchbar")?.setAttribute("aria-label", "Search");

bind("/", () => {
  const input = PLACES.map((place) => document.querySelector(place)).find((each) => each?.offsetParent);
  if (!input) return location.assign(document.querySelector("link[rel=search]").href);
  input.focus();
  input.select();
});
