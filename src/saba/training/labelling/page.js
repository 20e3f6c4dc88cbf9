"use strict";
// Text from crawled pages only ever goes into textContent.
const $ = (selector) => document.querySelector(selector);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
let state = null;
let busy = false;

function element(tag, text) {
  const node = document.createElement(tag);
  node.textContent = text;
  return node;
}

async function send(request) {
  // A key pressed before the next page is on the screen must not label that page.
  if (busy) return;
  busy = true;
  const body = request && JSON.stringify({ ...request, turn: state.turn });
  try {
    const answer = await fetch("state", body && { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (!answer.ok) throw new Error(await answer.text());
    show(await answer.json());
  } catch (error) {
    $("#fault").textContent = error instanceof TypeError ? "Saba has stopped; run `saba label` again." : error.message;
    $("#fault").hidden = false;
  } finally {
    busy = false;
  }
}

function show(next) {
  state = next;
  const { page, proposals, estimate } = state;
  $("#fault").hidden = true;
  $("#page").hidden = !page;
  $("#proposals").hidden = !proposals.length;
  $("#done").hidden = Boolean(page || proposals.length);
  $("#stage").textContent = state.rechecking ? "Re-checking pages taken for good" : `Round ${state.round}`;
  $("#recheck").setAttribute("aria-pressed", state.rechecking);
  $("#progress").textContent =
    `Looked at ${state.looked_at} of ${state.pages} pages · error pages known from 404s and probes: ${state.free}`;
  $("#estimate").textContent = estimate
    ? `Soft 404s left among the good: ${percent(estimate.share)} ` +
      `(95%: ${percent(estimate.low)} to ${percent(estimate.high)}; ${estimate.checked} re-checked)`
    : "";
  for (const button of document.querySelectorAll("[data-label]")) {
    button.querySelector("b").textContent = state.counts[button.dataset.label] || "";
    button.disabled = !page;
  }
  $("#choices").replaceChildren(...proposals.map(choice));
  if (page) showPage(page);
  document.body.dataset.turn = state.turn;
}

function showPage(page) {
  $("#url").textContent = page.url;
  $("#title").textContent = page.title;
  $("#text").textContent = page.text;
  $("#words").replaceChildren(...page.words.map((word) => element("mark", word)));
  $("#alike").hidden = !page.alike;
  $("#alike summary").textContent = `Near-identical pages that get the same label: ${page.alike}`;
  $("#alike ul").replaceChildren(...page.examples.map((url) => element("li", url)));
  $("#page section").scrollTop = 0;
  $("#preview").contentWindow.location.replace(new URL(`preview?${state.turn}`, location));
}

function choice(word, index) {
  const button = document.createElement("button");
  button.append(element("kbd", index + 1), " ", element("bdi", word));
  button.dataset.key = index + 1;
  button.setAttribute("aria-pressed", false);
  button.onclick = () => button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") === "false");
  return button;
}

for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => send({ action: button.dataset.action ?? "label", label: button.dataset.label });
}
$("#accept").onclick = () => {
  const words = [...document.querySelectorAll("#choices [aria-pressed=true] bdi")].map((word) => word.textContent);
  send({ action: "accept", words });
};

addEventListener("keydown", (event) => {
  if (!state || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a Persian or Russian layout, a key counts by its place.
  const key = /^[a-z\d]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit|Numpad)/, "");
  const button = key === "Enter" && state.proposals.length
    ? $("#accept")
    : [...document.querySelectorAll("[data-key]:enabled")].find((each) => each.dataset.key === key);
  if (!button) return;
  event.preventDefault();
  button.click();
});
// A click in the preview would take the keyboard with it.
addEventListener("blur", () => setTimeout(() => document.activeElement === $("#preview") && $("#preview").blur()));

send();
