// Keys, filters that apply at once, and the mint's check as you type. The pages work without it.
"use strict";

const isField = (element) => element.matches("input:not([type=checkbox]), textarea, select");

function moveThroughRows(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement);
  rows[Math.min(Math.max(at + step, 0), rows.length - 1)]?.focus();
}

// Nothing is decided until the page has been in view, with no key pressed, for this long.
const TIME_TO_SEE_MS = 700;
// A digit that another key follows this soon is someone typing an id, and not a decision.
const TYPING_GAP_MS = 300;

const deciders = document.querySelectorAll("[data-decides]");
let isSeen = false;
let isLeaving = false;
let lastKey = { key: "", time: -Infinity };
let seenTimer, acceptTimer;

function waitUntilSeen() {
  clearTimeout(seenTimer);
  isSeen = false;
  deciders.forEach((button) => (button.disabled = true));
  if (document.hidden) return;
  seenTimer = setTimeout(() => {
    isSeen = true;
    deciders.forEach((button) => (button.disabled = false));
  }, TIME_TO_SEE_MS);
}

waitUntilSeen();
document.addEventListener("visibilitychange", waitUntilSeen);
document.addEventListener("submit", (event) => {
  if (isLeaving && event.target.method === "post") event.preventDefault();
  isLeaving = true;
  // If the browser is told to stop, the page must work again.
  setTimeout(() => (isLeaving = false), 3000);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.timeStamp - lastKey.time < TYPING_GAP_MS;
  if (event.key !== lastKey.key) clearTimeout(acceptTimer);
  lastKey = { key: event.key, time: event.timeStamp };
  if (isField(event.target)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (!isSeen) waitUntilSeen();
  const target = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key);
  if (target && !event.repeat) {
    event.preventDefault();
    target.closest("details")?.setAttribute("open", "");
    if (isField(target)) target.select();
    else if (!target.matches("[data-decides]")) target.click();
    else if (isSeen && !isTyping) acceptTimer = setTimeout(() => target.click(), TYPING_GAP_MS);
  } else if (event.key === "j" || event.key === "k") {
    moveThroughRows(event.key === "j" ? 1 : -1);
  }
});

// After a refusal, typing replaces what was refused.
document.querySelector("input[autofocus]")?.select();

for (const form of document.querySelectorAll("[data-submit-on-change]")) {
  form.addEventListener("change", ({ target }) => {
    if (!target.matches("select, [type=checkbox]")) return;
    sessionStorage.setItem("focus", target.id);
    form.requestSubmit();
  });
  // A whole pasted report would be too long for an address, and only its ids matter.
  form.addEventListener("formdata", ({ formData }) => {
    const text = formData.get("q") ?? "";
    const ids = new Set(text.toUpperCase().match(/CVE\p{Pd}\d{4}\p{Pd}\d{4,}/gu));
    if (text.length > 500 && ids.size > 0) formData.set("q", [...ids].join(" "));
  });
  // Back restores what was ticked on leaving, which is not what the page shows.
  window.addEventListener("pageshow", (event) => event.persisted && form.reset());
  // The page has been replaced, and someone on the keyboard should not lose their place.
  const focused = document.getElementById(sessionStorage.getItem("focus"));
  focused?.closest("details")?.setAttribute("open", "");
  focused?.focus();
  sessionStorage.removeItem("focus");
}

for (const placeholder of document.querySelectorAll("[data-fetch]")) {
  fetch(placeholder.dataset.fetch).then(async (answer) => {
    // Our own markup, which the server has escaped.
    if (answer.ok) placeholder.outerHTML = await answer.text();
  });
}

async function availability(id) {
  const answer = await fetch(`/admin/reviews/exploit-link/dictionary?q=${encodeURIComponent(id)}`);
  const { free, nextSequence, error } = await answer.json();
  if (free) return { isFree: true, text: `${id} is free.` };
  if (error) return { isFree: false, text: error.replace(/^q: /, "") };
  return { isFree: false, text: `${id} is taken. The next free sequence is ${nextSequence}.` };
}

for (const field of document.querySelectorAll("[data-dictionary]")) {
  const output = document.getElementById(field.dataset.dictionary);
  let timer;
  const check = async () => {
    const id = field.value;
    const { isFree, text } = await availability(id).catch(() => ({ isFree: true, text: "" }));
    if (id !== field.value) return;
    output.textContent = text;
    output.className = isFree ? "free" : "taken";
    field.setCustomValidity(isFree ? "" : text);
  };
  field.addEventListener("input", () => {
    field.setCustomValidity("");
    clearTimeout(timer);
    timer = setTimeout(check, 150);
  });
  field.addEventListener("focus", check, { once: true });
}
