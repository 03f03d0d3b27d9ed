// Search, filters and navigation. The page reads without this script.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ").replace(/[µμ]/g, "u");

const search = document.getElementById("search");
const matches = document.getElementById("matches");
const filters = all("[data-filter]");
const folds = all("main details");
const entries = all("#contents li").map((item) => ({
  item,
  part: document.getElementById(item.firstElementChild.hash.slice(1)),
}));
const texts = new Map(all("[data-searched]").map((item) => [item, plain(item.textContent)]));
let openBeforeFilter = null;

const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

// A number keeps its unit, and does not match the end of a longer one: "20 us" is not in "420 µs".
function wordsOf(query) {
  const words = plain(query).match(/\d[\d.,]* (?:[num]?s|[kmg]ib)\b|\S+/g) ?? [];
  return words.map((word) => new RegExp((/^\d/.test(word) ? "(?<![\\d.,])" : "") + word.replace(/[^\w ]/g, "\\$&")));
}

// Hides all under the element but the matches and what leads to them.
function keepOnly(element, found, holders) {
  for (const child of element.children) {
    const heading = child.matches("h2, summary, thead") || (child.matches("h3, h4") && holders.has(child.nextElementSibling));
    child.classList.toggle("filtered-out", !(heading || found.has(child) || holders.has(child)));
    if (holders.has(child)) keepOnly(child, found, holders);
  }
}

function applyFilter() {
  const words = wordsOf(search.value);
  const grade = filters.find(isPressed)?.dataset.filter;
  const filtering = Boolean(grade) || words.length > 0;
  all(".filtered-out").forEach((element) => element.classList.remove("filtered-out"));
  matches.hidden = !filtering;
  document.body.classList.toggle("filtering", filtering);
  if (!filtering) {
    if (openBeforeFilter) folds.forEach((fold) => (fold.open = openBeforeFilter.has(fold)));
    openBeforeFilter = null;
    return;
  }
  openBeforeFilter ??= new Set(folds.filter((fold) => fold.open));
  const found = new Set();
  const holders = new Set();
  for (const [item, text] of texts) {
    if ((!grade || item.dataset.grade === grade) && words.every((word) => word.test(text))) {
      found.add(item);
      for (let above = item.parentElement; above; above = above.parentElement) holders.add(above);
    }
  }
  keepOnly(document.querySelector("main"), found, holders);
  folds.forEach((fold) => (fold.open = holders.has(fold)));
  entries.forEach(({ item, part }) => item.classList.toggle("filtered-out", !holders.has(part) && !found.has(part)));
  matches.firstElementChild.textContent = found.size === 1 ? "1 match" : `${found.size || "No"} matches`;
  scrollTo(0, 0);
}

function press(chosen) {
  filters.forEach((button) => button.setAttribute("aria-pressed", button === chosen));
  applyFilter();
}

function showAll() {
  search.value = "";
  press(null);
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest(".filtered-out")) showAll();
  target.querySelector(":scope > .fold:only-child")?.setAttribute("open", "");
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  document.getElementById("menu").open = false;
  target.scrollIntoView();
}

function markCurrentEntry() {
  const reached = ({ part }) => part.offsetParent && part.getBoundingClientRect().top < innerHeight / 4;
  const current = entries.findLast(reached) ?? entries[0];
  entries.forEach((entry) => entry.item.classList.toggle("current", entry === current));
}

search.hidden = texts.size === 0;
search.addEventListener("input", applyFilter);
matches.lastElementChild.addEventListener("click", showAll);
for (const button of filters) {
  button.disabled = false;
  button.addEventListener("click", () => press(isPressed(button) ? null : button));
}
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) reveal(link.hash);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") showAll();
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("scroll", markCurrentEntry, { passive: true });
// Not every browser lets a style sheet open the folds for printing.
addEventListener("beforeprint", () => {
  const closed = folds.filter((fold) => !fold.open);
  closed.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});
reveal(location.hash);
markCurrentEntry();
