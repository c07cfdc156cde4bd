// What every page gains from a script: a theme switch, copy buttons, live updates and keys. All work without it.
// It runs before the page is drawn, so that a chosen theme does not flash.

const root = document.documentElement;
const LIVE_INTERVAL_MS = 1500;

root.classList.add("scripted");
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  localStorage.setItem("theme", root.dataset.theme);
}

/** @param {HTMLElement} button */
async function copy(button) {
  const source = document.getElementById(button.dataset.copy ?? "");
  if (!source) return;
  source.closest("details")?.setAttribute("open", "");
  getSelection()?.selectAllChildren(source);
  // Without TLS there is no clipboard, and the text stays selected for the user to copy.
  if (!isSecureContext) return;
  await navigator.clipboard.writeText(source.textContent ?? "");
  button.textContent = "Copied";
}

function showKeys() {
  document.querySelector("dialog")?.showModal();
}

/** Replaces the page's content with its present state, for as long as that is marked as live. */
async function refresh() {
  const main = document.querySelector("main");
  if (!main?.querySelector("[data-live]")) return;
  const isInUse = () => main.querySelector("[data-edited], select:focus, :focus-visible") || !getSelection()?.isCollapsed;
  if (!document.hidden && !isInUse()) {
    const response = await fetch(location.href).catch(() => null);
    if (response?.redirected) return location.reload();
    const text = response?.ok ? await response.text() : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("main");
    if (fresh && !isInUse()) {
      for (const fold of main.querySelectorAll("details[id]")) {
        fresh.querySelector(`#${CSS.escape(fold.id)}`)?.toggleAttribute("open", fold.hasAttribute("open"));
      }
      fresh.prepend(...[...main.querySelectorAll("#notice")].map((notice) => notice.cloneNode(true)));
      // Each visit gives its forms another value, which is no change to show.
      const once = document.querySelector('[name="once"]')?.getAttribute("value") ?? "";
      for (const field of fresh.querySelectorAll('[name="once"]')) field.setAttribute("value", once);
      if (fresh.innerHTML !== main.innerHTML) main.replaceChildren(...fresh.childNodes);
    }
  }
  setTimeout(refresh, LIVE_INTERVAL_MS);
}

/** @returns {HTMLTableRowElement[]} */
function rows() {
  return [...document.querySelectorAll("tr")].filter((row) => row.hasAttribute("data-finding"));
}

function currentRow() {
  return rows().find((row) => row.contains(document.activeElement));
}

/** @param {number} index */
function focusRow(index) {
  const all = rows();
  all[Math.max(0, Math.min(index, all.length - 1))]?.querySelector("a")?.focus();
}

/** @param {number} step */
function move(step) {
  const row = currentRow();
  focusRow(row ? rows().indexOf(row) + step : 0);
  document.querySelector(step > 0 ? "a#next[href]" : "a#previous[href]")?.dispatchEvent(new MouseEvent("click"));
}

/** @param {Document} page */
function linksIn(page) {
  return [...page.querySelectorAll("tr[data-finding] a.name")].map((link) => new URL(link.getAttribute("href") ?? "", location.href).href);
}

/**
 * Reads on from one end of the links that are known. Triage takes findings out of a list and moves later ones up, so
 * the same page is read again before the next.
 * @param {string[]} known
 * @param {string} address
 * @param {"next" | "prev"} direction
 * @returns {Promise<{ address: string, links: string[] }>}
 */
async function readOn(known, address, direction) {
  const response = await fetch(address).catch(() => null);
  const page = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
  const links = linksIn(page).filter((link) => !known.includes(link));
  const further = page.querySelector(`a[rel="${direction}"]`)?.getAttribute("href");
  return links.length === 0 && further ? readOn(known, further, direction) : { address, links };
}

/** A list leaves its links for the page of each finding in it, which then leads on to its neighbours. */
async function linkNeighbours() {
  /** @type {{ first: string, last: string, links: string[] }} The pages that the first and last links are on. */
  const list = rows().length > 0
    ? { first: location.href, last: location.href, links: linksIn(document) }
    : JSON.parse(sessionStorage.getItem("findings") ?? '{ "links": [] }');
  const show = () => {
    sessionStorage.setItem("findings", JSON.stringify(list));
    const index = list.links.indexOf(location.href);
    const targets = { list: list.last, previous: list.links[index - 1], next: list.links[index + 1] };
    for (const [id, href] of Object.entries(targets)) {
      if (href && index >= 0) Object.assign(document.getElementById(id) ?? {}, { href, hidden: false });
    }
  };
  show();
  if (list.links.at(-1) === location.href) {
    const { address, links } = await readOn(list.links, list.last, "next");
    Object.assign(list, { last: address, links: [...list.links, ...links] });
  }
  if (list.links[0] === location.href) {
    const { address, links } = await readOn(list.links, list.first, "prev");
    Object.assign(list, { first: address, links: [...links, ...list.links] });
  }
  show();
}

/** @param {HTMLFormElement} form */
function typedFields(form) {
  const fields = [...form.elements].filter((it) => it instanceof HTMLInputElement || it instanceof HTMLSelectElement || it instanceof HTMLTextAreaElement);
  return fields.filter((field) => field.name && !field.matches("[type=hidden], [type=password], [data-secret]"));
}

/**
 * Keeps what was typed, less passwords and tokens, in case the server does not take it.
 * @param {HTMLFormElement} form
 */
function keepDraft(form) {
  const values = typedFields(form).filter((field) => !field.matches("[type=checkbox]:not(:checked)")).map(({ name, value }) => [name, value]);
  sessionStorage.setItem("draft", JSON.stringify({ action: form.getAttribute("action"), values }));
}

/** The way back to a form that was not saved ends in `#unsent`. */
function restoreDraft() {
  if (location.hash !== "#unsent") return;
  history.replaceState(null, "", location.pathname + location.search);
  /** @type {{ action?: string, values: string[][] }} */
  const draft = JSON.parse(sessionStorage.getItem("draft") ?? '{ "values": [] }');
  const form = [...document.forms].find((it) => it.method === "post" && it.getAttribute("action") === draft.action && typedFields(it).length > 0);
  for (const field of form ? typedFields(form) : []) {
    const values = draft.values.filter(([name]) => name === field.name).map(([, value]) => value);
    if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = values.includes(field.value);
    else field.value = values[0] ?? field.value;
    field.setAttribute("data-edited", "");
  }
}

/** @param {string} name */
function triageField(name) {
  const field = document.querySelector(`#triage [name="${name}"]`);
  return field instanceof HTMLInputElement || field instanceof HTMLSelectElement ? field : null;
}

/** Shows and requires the fields that the chosen decision needs. */
function fitTriageForm() {
  const [status, reason, expires, until, assignee] = ["status", "reason", "expires", "until", "assignee"].map(triageField);
  if (!status || !reason || !expires || !until || !assignee) return;
  const isOnlyAComment = !status.value && !assignee.value;
  reason.required = isOnlyAComment || ["false-positive", "accepted-risk"].includes(status.value);
  for (const field of [expires, until]) {
    field.disabled = status.value !== "accepted-risk";
    field.closest("label")?.toggleAttribute("hidden", field.disabled);
  }
  expires.required = !until.value;
  if (until.value) expires.value = "";
  const count = document.getElementById("selected");
  if (count) count.textContent = `${document.querySelectorAll('[name="ids"]:checked').length} selected`;
}

/**
 * Fills in the form for the selected findings, or else the current one. Enter then sends it.
 * @param {string} decision
 */
function decide(decision) {
  const status = triageField("status");
  if (!status) return;
  if (!document.querySelector('[name="ids"]:checked')) currentRow()?.querySelector("input")?.click();
  status.value = decision;
  fitTriageForm();
  triageField(decision ? "reason" : "assignee")?.focus();
}

/** @type {Record<string, () => void>} */
const KEYS = {
  "/": () => [...document.querySelectorAll("input")].findLast((input) => input.type === "search")?.select(),
  "?": showKeys,
  j: () => move(1),
  k: () => move(-1),
  x: () => currentRow()?.querySelector("input")?.click(),
  X: () => document.getElementById("select-all")?.click(),
  c: () => decide("confirmed"),
  f: () => decide("false-positive"),
  a: () => decide("accepted-risk"),
  o: () => decide("open"),
  s: () => decide(""),
};

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input:not([type=checkbox]), select, textarea, dialog *")) {
    if (key === "Escape") target.blur();
  } else if (Object.hasOwn(KEYS, key) && localStorage.getItem("keys") !== "off") {
    event.preventDefault();
    KEYS[key]();
  }
});

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (button?.id === "theme") switchTheme();
  if (button?.hasAttribute("data-keys")) showKeys();
  if (button?.dataset.copy) copy(button);
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.closest(".filters")) target.form?.requestSubmit();
  if (target && target === triageField("expires")) Object.assign(triageField("until") ?? {}, { value: "" });
  if (target instanceof HTMLInputElement && target.id === "use-keys") {
    localStorage.setItem("keys", target.checked ? "on" : "off");
  }
  if (target instanceof HTMLInputElement && target.id === "select-all") {
    for (const box of rows().map((row) => row.querySelector("input"))) {
      if (box) box.checked = target.checked;
    }
  }
  fitTriageForm();
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof Element) target.setAttribute("data-edited", "");
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  const form = event.target;
  if (form instanceof HTMLFormElement && form.method === "post" && form.getAttribute("action") !== "/login") keepDraft(form);
  // The list comes back with the cursor where it was.
  const first = rows().findIndex((row) => row.querySelector(":checked"));
  if (first >= 0) sessionStorage.setItem("row", String(first));
});

// Filters that are not in use stay out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (!(target instanceof HTMLFormElement) || target.method !== "get") return;
  for (const [name, value] of [...formData]) {
    if (value === "") formData.delete(name);
  }
});

document.addEventListener("DOMContentLoaded", () => {
  document.getElementById("use-keys")?.toggleAttribute("checked", localStorage.getItem("keys") !== "off");
  restoreDraft();
  fitTriageForm();
  linkNeighbours();
  const row = sessionStorage.getItem("row");
  sessionStorage.removeItem("row");
  if (row) focusRow(Number(row));
  setTimeout(refresh, LIVE_INTERVAL_MS);
});
