"use strict";

// The server refuses a large upload too, but only this spares the wait.
function checkSize(input) {
  if (!input.dataset.maxBytes) return;
  const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
  input.setCustomValidity(size > Number(input.dataset.maxBytes) ? input.dataset.tooLarge : "");
  input.reportValidity();
}
document.addEventListener("change", ({ target }) => checkSize(target));

// Files may be dropped anywhere on a form. Dropped beside one, they would replace the page and lose what was typed.
function inputFor(target) {
  return target.closest?.(".drop")?.querySelector("input") ?? target.closest?.("form")?.querySelector("input[type=file]");
}
function highlight(input) {
  for (const zone of document.querySelectorAll(".drop")) zone.classList.toggle("over", zone.contains(input));
}
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files") || !document.querySelector(".drop")) return;
    event.preventDefault();
    const input = inputFor(event.target);
    highlight(name === "dragover" ? input : null);
    if (name !== "drop" || !input) return;
    const isFolder = [...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
    const isTooMany = event.dataTransfer.files.length > 1 && !input.multiple;
    statusOf(input.form).textContent = isFolder ? "Zip the folder first, or drop the files inside it." : isTooMany ? "Drop one file." : "";
    if (isFolder || isTooMany) return;
    input.files = event.dataTransfer.files;
    checkSize(input);
  });
}

function statusOf(form) {
  return form.querySelector(".sending p");
}

// A browser shows no progress for a form that it sends itself.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || ![...form.querySelectorAll("input[type=file]")].some((input) => input.files.length)) return;
  event.preventDefault();
  const request = new XMLHttpRequest(), content = new FormData(form, event.submitter);
  const bar = form.querySelector(".sending progress"), status = statusOf(form);
  const setBusy = (isBusy) => {
    bar.hidden = !isBusy;
    for (const button of form.querySelectorAll("button")) button.disabled = isBusy;
  };
  const showProgress = ({ loaded, total }) => {
    Object.assign(bar, { max: total, value: loaded });
    status.textContent = loaded < total ? `Uploading: ${Math.floor(100 * loaded / total)}%` : "Uploaded. Checking it…";
  };
  request.onerror = () => {
    setBusy(false);
    status.textContent = "The upload did not get through. Check your connection, and send it again: a repeat costs nothing.";
  };
  // The answer is shown as it came. Fetching it again would lose its messages, which are given only once.
  request.onload = () => {
    const main = request.response?.querySelector("main");
    if (!main) {
      setBusy(false);
      status.textContent = `The site answered with an error (${request.status}). Send it again in a moment.`;
      return;
    }
    if (request.responseURL !== location.href) {
      history.pushState(null, "", request.responseURL);
      addEventListener("popstate", () => location.reload());
    }
    document.title = request.response.title;
    document.querySelector("main").replaceWith(main);
    htmx.process(main);
    main.dispatchEvent(new CustomEvent("datajoust:shown", { bubbles: true }));
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  request.open("POST", form.action);
  request.responseType = "document";
  setBusy(true);
  try {
    const held = await hold(form, content, showProgress);
    if (held) request.setRequestHeader("Datajoust-Held", held);
    else request.upload.onprogress = showProgress;
  } catch {
    return request.onerror();
  }
  request.send(content);
});
