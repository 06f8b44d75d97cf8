// Keeps a served page up to date. Elements are changed in place, so what is open, scrolled or focused stays so.
"use strict";

const UPDATE_MILLISECONDS = 1000;
const LONGEST_REST_MILLISECONDS = 5000;
const PATIENCE_MILLISECONDS = 15000;
const CARD = ".card, .title, main > .notice";
const READERS_OWN = ["open", "data-stacked", "data-label", "data-paused"]; // attributes that no update touches
const canHover = matchMedia("(hover: hover)").matches;

function isSelected(node) {
  const selection = getSelection();
  const ranges = Array.from({ length: selection.rangeCount }, (_, at) => selection.getRangeAt(at));
  return ranges.some((range) => !range.collapsed && range.intersectsNode(node));
}

const hasFocus = (node) => node.contains(document.activeElement);

// Why a card must stay as it is. In a list of matches, a button about to be pressed must not become another's.
function reasonToPause(card) {
  if (isSelected(card)) return "while text is selected";
  if (!card.querySelector(".matches")) return null;
  if (card.querySelector("details[open]")) return "while a cause is open";
  if (card.querySelector(".matches :focus-visible, .busy")) return "while the keyboard is in a list of matches";
  return canHover && card.querySelector(".matches tbody:hover") ? "while the pointer is on a list of matches" : null;
}

// The link in a fresh page that stands for the focused one, as when its run has moved to another table.
function twinOfFocus(focused, page) {
  const row = focused.closest("tr[id]");
  const links = row && focused.matches("a") ? (page.getElementById(row.id)?.querySelectorAll("a") ?? []) : [];
  return [...links].find((link) => link.getAttribute("href") === focused.getAttribute("href"));
}

function pause(node, reason) {
  (node.closest(CARD) ?? node).dataset.paused = reason;
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  const sent = old.matches(CARD) && fresh.outerHTML;
  if (sent && sent === old.sent) return;
  const reason = sent && reasonToPause(old);
  if (reason) return pause(old, reason);
  old.sent = sent;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_OWN.includes(name) || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  const key = (node) => node.id || `${node.nodeName} ${node.getAttribute?.("href") ?? ""}`;
  const spare = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(key(child))?.shift(), child]);
  for (const leaving of [...spare.values()].flat()) {
    const losesFocus = hasFocus(leaving) && !twinOfFocus(document.activeElement, fresh.ownerDocument);
    const cards = [leaving, ...(leaving.querySelectorAll?.(CARD) ?? [])].filter((node) => node.matches?.(CARD));
    const reason = losesFocus ? "while the keyboard is on something that has gone" : cards.map(reasonToPause).find(Boolean);
    if (reason) {
      (old.closest(CARD) ?? old).sent = null;
      pause(leaving, reason);
    } else leaving.remove();
  }
  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    // Moving a node would cost it the focus or the selection, so the others move round it.
    if (kept && (kept === next || hasFocus(kept) || isSelected(kept))) {
      const passed = [];
      for (; next && next !== kept; next = next.nextSibling) passed.push(next);
      kept.after(...passed);
      next = kept.nextSibling;
    } else old.insertBefore(kept ?? remember(document.importNode(child, true)), next);
    if (kept) morph(kept, child);
  }
}

function remember(part) {
  for (const card of [part, ...(part.querySelectorAll?.(CARD) ?? [])]) card.sent = card.matches?.(CARD) && card.outerHTML;
  return part;
}

// What the reader is looking at, and which must stay where it is in the window.
function anchorIn(main) {
  const isInView = (node) => node.getBoundingClientRect().bottom > 0 && node.getBoundingClientRect().top < innerHeight;
  const cards = [...main.querySelectorAll(CARD)].filter(isInView);
  const used = cards.find(reasonToPause);
  if (used || !scrollY) return used;
  const isPastMiddle = (node) => node.getBoundingClientRect().bottom > innerHeight / 2;
  const card = cards.find(hasFocus) ?? cards.find(isPastMiddle);
  return [...(card?.querySelectorAll(".newest-first tr[id]") ?? [])].find(isPastMiddle) ?? card;
}

function update(main, fresh) {
  const focused = document.activeElement;
  const anchor = anchorIn(main);
  const top = anchor?.getBoundingClientRect().top;
  main.style.minHeight = scrollY ? `${innerHeight - main.getBoundingClientRect().top}px` : ""; // it must not shrink away
  main.querySelectorAll("[data-paused]").forEach((card) => card.removeAttribute("data-paused"));
  morphChildren(main, fresh);
  fitTables(main);
  if (!focused.isConnected) twinOfFocus(focused, document)?.focus({ preventScroll: true });
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function tell(words, isTrouble = false) {
  const status = document.querySelector("#status");
  if (status.textContent !== words) status.textContent = words;
  document.body.classList.toggle("offline", isTrouble);
}

async function refresh(main) {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main");
  if (fresh && fresh.dataset.stamp !== main.dataset.stamp) return location.reload(); // it is another database
  if (!fresh || (!response.ok && !main.querySelector("#problem"))) {
    return tell(`Not updating. ${(fresh ?? page.body).textContent.trim()}`, true);
  }
  update(main, fresh);
  document.title = page.title;
  const paused = main.querySelector("[data-paused]");
  tell(paused ? `The outlined part is paused ${paused.dataset.paused}.` : "");
}

function keepUpdating(main) {
  const tick = async () => {
    const started = performance.now();
    if (!document.hidden) await refresh(main).catch(() => tell("Not updating. The server does not answer.", true));
    const rest = Math.min(LONGEST_REST_MILLISECONDS, 3 * (performance.now() - started)); // a large page must not slow the run
    setTimeout(tick, Math.max(UPDATE_MILLISECONDS, rest));
  };
  remember(main);
  setTimeout(tick, UPDATE_MILLISECONDS);
}
