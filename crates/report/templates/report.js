// @ts-check
"use strict";

/** @param {HTMLElement} filters */
function start(filters) {
  const findings = /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll(".finding")]);
  const texts = findings.map((finding) => (finding.textContent ?? "").toLowerCase());
  const boxes = /** @type {HTMLInputElement[]} */ ([...filters.querySelectorAll(".chip input")]);
  const control = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (filters.querySelector(id));

  function filter() {
    const severities = boxes.filter((box) => box.checked).map((box) => box.value);
    const words = control("#search").value.toLowerCase().split(/\s+/);
    const rule = control("#rule").value;
    findings.forEach((finding, index) => {
      finding.hidden =
        !severities.includes(finding.dataset.severity ?? "") ||
        (rule !== "" && finding.dataset.rule !== rule) ||
        !words.every((word) => texts[index].includes(word));
    });
    control("#shown").value = `${findings.filter((finding) => !finding.hidden).length} of ${findings.length}`;
  }

  /** @param {boolean} open */
  function expand(open) {
    for (const part of document.querySelectorAll(".finding, .member")) {
      part.toggleAttribute("open", open);
    }
    control("#expand").textContent = open ? "Collapse all" : "Expand all";
  }

  function openLinked() {
    const linked = document.getElementById(location.hash.slice(1));
    for (const part of [linked, linked?.closest(".finding")]) {
      if (part instanceof HTMLDetailsElement) part.open = true;
    }
  }

  filters.addEventListener("input", filter);
  control("#expand").addEventListener("click", () => expand(control("#expand").textContent === "Expand all"));
  addEventListener("beforeprint", () => expand(true));
  addEventListener("hashchange", openLinked);
  filters.hidden = false;
  filter();
  openLinked();
}

const filterBar = document.getElementById("filters");
if (filterBar) start(filterBar);
