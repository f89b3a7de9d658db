"use strict";

// A board's rows are the same for everyone. This marks the reader's own, and puts in each new version as it is sent.
(() => {
  const board = document.getElementById("board");
  const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

  function markOwnRows() {
    const { own, teams, opens, split } = board.dataset;
    for (const row of board.querySelectorAll("tr[data-team]")) {
      const { team } = row.dataset, name = row.querySelector(".name");
      if (team === own) {
        Object.assign(row, { id: "own", className: "own" });
        name.after(" ", Object.assign(document.createElement("span"), { className: "badge accent", textContent: "You" }));
      }
      const mayOpen = opens === "all" || teams.split(" ").includes(team) || row.matches(".baseline");
      if (mayOpen && name.dataset.entry) {
        const link = { id: `entry-of-${team}`, href: `${name.dataset.entry}?split=${split}`, textContent: name.textContent };
        name.replaceChildren(Object.assign(document.createElement("a"), link));
      }
    }
  }

  // New rows would lose the reader's selection, or a focus that cannot be given back.
  function isInUse() {
    const focused = document.activeElement, selection = getSelection();
    return (board.contains(focused) && !focused.id) || (!selection.isCollapsed && board.contains(selection.anchorNode));
  }

  let newest = null;
  function showNewest() {
    if (newest === null || isInUse()) return;
    const focus = board.contains(document.activeElement) && document.activeElement.id;
    const left = document.getElementById("standings")?.scrollLeft;
    htmx.swap(board, newest, { swapStyle: "innerHTML", settleDelay: 0 });
    newest = null;
    markOwnRows();
    document.getElementById("standings")?.scrollTo({ left });
    if (focus) document.getElementById(focus)?.focus({ preventScroll: true });
  }

  function unpack(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  }

  let version = document.getElementById("leaderboard").dataset.version;

  // Until the site ends the answer. Gives the seconds to wait before asking again, or null if the page is outdated.
  async function listen(signal) {
    const address = new URL(board.dataset.news, location);
    address.searchParams.set("version", version);
    const answer = await fetch(address, { signal, redirect: "manual" });
    if (answer.type === "opaqueredirect" || [205, 403, 404].includes(answer.status)) return null;
    if (!answer.ok) return Number(answer.headers.get("Retry-After")) || 5;
    const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let unread = "", part; !(part = await reader.read()).done;) {
      const events = (unread + part.value).split("\n\n");
      unread = events.pop();
      const last = events.findLast((event) => event.startsWith("data: "));
      if (!last) continue;
      const news = JSON.parse(last.slice("data: ".length));
      newest = await unpack(news.rows);
      version = news.version;
      showNewest();
    }
    return 0;
  }

  // A hidden tab holds no connection, since a browser allows a site only six.
  async function follow() {
    for (;;) {
      while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
      const hiding = new AbortController(), soonest = pause(1);
      document.addEventListener("visibilitychange", () => hiding.abort(), { signal: hiding.signal });
      const seconds = await listen(hiding.signal).catch(() => (hiding.signal.aborted ? 0 : 2));
      hiding.abort();
      // At random, or every open board would come back at the same moment.
      if (seconds === null) return pause(2 * Math.random()).then(() => location.reload());
      await Promise.all([soonest, pause(seconds * (1 + Math.random()))]);
    }
  }

  markOwnRows();
  if (location.hash === "#own") document.getElementById("own")?.scrollIntoView({ block: "center" });
  if (board.dataset.news) {
    setInterval(showNewest, 1000);
    follow();
  }
})();
