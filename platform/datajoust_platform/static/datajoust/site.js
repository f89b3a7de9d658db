"use strict";

const localTime = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime]:not([title])")) {
    time.title = time.textContent;
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}


function addCopyButtons() {
  for (const block of document.querySelectorAll(":not(.copyable) > pre[data-copy]")) {
    const frame = Object.assign(document.createElement("div"), { className: "copyable" });
    const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet little", textContent: "Copy" });
    button.onclick = async () => {
      getSelection().selectAllChildren(block); // Without TLS there is no clipboard, and the reader presses Ctrl-C.
      await navigator.clipboard?.writeText(block.textContent);
      button.textContent = navigator.clipboard ? "Copied" : "Selected";
      setTimeout(() => (button.textContent = "Copy"), 2000);
    };
    block.replaceWith(frame);
    frame.append(block, button);
  }
}

// Where nobody has chosen a form's time zone yet, it is the reader's.
for (const select of document.querySelectorAll("select[data-suggest-zone]")) {
  const zone = localTime.resolvedOptions().timeZone;
  if (zone === select.value || ![...select.options].some(({ value }) => value === zone)) continue;
  select.value = zone;
  for (const day of select.dataset.suggestZone === "convert" ? select.form.querySelectorAll("input[type=date]") : []) {
    const clock = day.parentElement.querySelector("input[type=time]");
    if (!day.value) continue;
    const moment = new Date(`${day.value}T${clock.value || "00:00"}Z`);
    const local = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString();
    [day.value, clock.value] = [local.slice(0, 10), local.slice(11, 16).replace("00:00", "")];
  }
}

// On a narrow screen the tabs scroll sideways, and the current one may be out of sight.
function showCurrentTab() {
  for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
    tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
  }
}

// A table that is too wide for its place becomes a list, with each figure under its heading. A matrix has no such form.
function stackWideTables() {
  const tables = [...document.querySelectorAll("table:not(.matrix):has(> thead)")];
  for (const table of tables) table.classList.remove("stacked");
  const isTooWide = (table) => Math.max(table.scrollWidth, table.offsetWidth) > table.parentElement.clientWidth + 1;
  for (const table of tables.filter((one) => innerWidth <= 640 && isTooWide(one))) {
    const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll(":scope > tbody > tr > td")) cell.dataset.label = headings[cell.cellIndex] ?? "";
    table.classList.add("stacked");
  }
}
addEventListener("resize", stackWideTables);
document.addEventListener("toggle", stackWideTables, true);

for (const step of [showLocalTimes, addCopyButtons, showCurrentTab, stackWideTables]) {
  step();
  document.addEventListener("datajoust:shown", step);
  if (step !== showCurrentTab) document.addEventListener("htmx:afterSwap", step);
}

// A part that refreshes for ever rests while nobody looks at it, or while a refresh would lose the reader's place.
// htmx gives the focus back to an element that has an id.
document.addEventListener("htmx:beforeRequest", (event) => {
  const part = event.detail.elt, focused = document.activeElement, selection = getSelection();
  const isInUse = (part.contains(focused) && !focused.id) || (!selection.isCollapsed && part.contains(selection.anchorNode));
  if (part.hasAttribute("data-rests") && (document.hidden || isInUse)) event.preventDefault();
});

// A busy site says when to ask again. Until then no part refreshes, and one that asks only once tries again afterwards.
let busyUntil = 0;
document.addEventListener("htmx:responseError", ({ detail: { elt, xhr, requestConfig } }) => {
  if (xhr.status !== 503 || requestConfig.verb !== "get") return;
  const wait = 1000 * (Number(xhr.getResponseHeader("Retry-After")) || 5);
  busyUntil = Date.now() + wait;
  if (!elt.matches("[hx-trigger^=every]")) setTimeout(() => htmx.ajax("get", requestConfig.path, { source: elt }), wait);
});
document.addEventListener("htmx:beforeRequest", (event) => {
  if (Date.now() < busyUntil && event.detail.elt.matches("[hx-trigger^=every]")) event.preventDefault();
});

// A refresh replaces the logs. Each stays open or shut as its reader left it, and at their place unless that is its end.
const readers = {};
document.addEventListener("click", ({ target }) => {
  const run = target.closest("[data-run] > summary")?.parentElement;
  if (run) (readers[run.dataset.run] ??= {}).open = !run.open;
});
document.addEventListener("htmx:beforeSwap", () => {
  for (const run of document.querySelectorAll("[data-run][open]")) {
    const log = run.querySelector(".log"); // Reversed, so scrollTop counts back from its end.
    const reader = (readers[run.dataset.run] ??= {});
    reader.fromStart = log.scrollTop < -2 ? log.scrollHeight + log.scrollTop : null;
    if (reader.fromStart) reader.open ??= true;
  }
});
document.addEventListener("htmx:afterSwap", () => {
  for (const run of document.querySelectorAll("[data-run]")) {
    const { open, fromStart } = readers[run.dataset.run] ?? {};
    const log = run.querySelector(".log");
    run.open = open ?? run.open;
    if (fromStart) log.scrollTop = fromStart - log.scrollHeight;
  }
});

// Counted from the server's clock, so that a wrong clock here cannot cost anyone a deadline.
function showCountdowns() {
  for (const part of document.querySelectorAll("[data-seconds-left]")) {
    const left = Math.floor(Number(part.dataset.secondsLeft) - (Date.now() - (part.shownAt ??= Date.now())) / 1000);
    const units = [[Math.floor(left / 86400), "d"], [Math.floor(left / 3600) % 24, "h"], [Math.floor(left / 60) % 60, "min"], [left % 60, "s"]];
    const first = Math.min(units.findIndex(([count]) => count > 0), 2);
    part.textContent = left > 0 ? `(in ${units.slice(first, first + 2).map((unit) => unit.join("\u00a0")).join(" ")})` : "(now past)";
  }
}

showCountdowns();
setInterval(showCountdowns, 1000);

// Going back, a browser may fetch the page anew and fill in what its forms held. Those are still the old page's forms,
// so the server must get that page's token and what it showed, or it would miss a repeat or a stale save.
function pageMarks() {
  const marks = "[name=page_csrfmiddlewaretoken], [data-seen], #id_key"; // The form that makes a token has a key of its own.
  return [...document.querySelectorAll(marks)].map((input) => {
    const controls = [...input.form.elements].map(({ name, type, value }) => (type === "submit" ? value : name));
    return [`${input.name} ${input.form.getAttribute("action")} ${controls}`, input];
  });
}
function keepMarks() {
  history.replaceState(Object.fromEntries(pageMarks().map(([key, input]) => [key, input.value])), "");
}
if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
  for (const [key, input] of pageMarks()) input.value = history.state?.[key] ?? input.value;
}
keepMarks();
for (const name of ["submit", "datajoust:shown"]) document.addEventListener(name, keepMarks);

// The second click of a double click sends nothing. The server knows a form that comes twice, but on a quick site that
// click lands on the next page, where the button may have become its own opposite.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")?.type === "submit") event.preventDefault();
});

// A form can ask first, and so can the button that sends it, or a box that is ticked in it.
document.addEventListener("submit", (event) => {
  const askers = [event.target, event.submitter, event.target.querySelector("[data-confirm]:checked")];
  const question = askers.map((one) => one?.dataset.confirm).find(Boolean);
  if (question && !confirm(question)) event.preventDefault();
});

// A rater's keys. Enter on a link, a button or a summary keeps its usual meaning.
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "enter" && (event.ctrlKey || event.metaKey) && "sends" in event.target.dataset) event.target.form.requestSubmit();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (key === "enter" && event.target.closest("a, button, summary")) return;
  const target = document.querySelector(`[data-keys] [data-key="${CSS.escape(key)}"]`);
  if (target) {
    event.preventDefault();
    (target.querySelector("summary") ?? target).click();
  }
});
