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

showLocalTimes();
document.addEventListener("htmx:afterSwap", showLocalTimes);

// A part that refreshes for ever rests while nobody looks at it, or while the keyboard is inside it.
document.addEventListener("htmx:beforeRequest", (event) => {
  const part = event.detail.elt;
  if (part.hasAttribute("data-rests") && (document.hidden || part.contains(document.activeElement))) {
    event.preventDefault();
  }
});

// The server refuses a large upload too, but only this spares the wait.
document.addEventListener("change", ({ target }) => {
  if (target.dataset.maxBytes) {
    const size = [...target.files].reduce((sum, file) => sum + file.size, 0);
    target.setCustomValidity(size > Number(target.dataset.maxBytes) ? target.dataset.tooLarge : "");
    target.reportValidity();
  }
});

// On a narrow screen the tabs scroll sideways, and the current one may be out of sight.
for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
}
