// Sorts and searches every table piece. It listens on the document, so tables may be added at any time.
(() => {
  "use strict";
  if (document.earmarkTables) return;
  document.earmarkTables = true;

  const NUMBER = /^[-+]?[\d,]*\.?\d+(e[-+]?\d+)?(?=\s|$)/;
  const words = new Intl.Collator("en", { numeric: true });
  const firstOrders = new WeakMap();
  const textOf = (cell) => (cell.dataset.value ?? cell.textContent).trim().replace(/^–$/, "");

  // A click sorts one way, a second the other way, and a third restores the first order. Blanks always come last.
  function sort(heading) {
    const body = heading.closest("table").tBodies[0];
    if (!firstOrders.has(body)) firstOrders.set(body, [...body.rows]);
    const entries = firstOrders.get(body).map((row) => ({ row, text: textOf(row.cells[heading.cellIndex]) }));
    const isNumeric = entries.every(({ text }) => !text || NUMBER.test(text));
    const number = (text) => parseFloat(text.replaceAll(",", ""));
    const steps = isNumeric ? ["descending", "ascending"] : ["ascending", "descending"];
    const direction = steps[steps.indexOf(heading.getAttribute("aria-sort")) + 1];
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    if (direction) {
      heading.setAttribute("aria-sort", direction);
      const sign = direction === "ascending" ? 1 : -1;
      const order = isNumeric ? (a, b) => number(a) - number(b) : words.compare;
      entries.sort((a, b) => (a.text && b.text ? sign * order(a.text, b.text) : !a.text - !b.text));
    }
    body.append(...entries.map(({ row }) => row));
  }

  function search(box) {
    const figure = box.closest("figure");
    const needles = box.value.toLowerCase().split(/\s+/);
    const rows = [...figure.querySelector("tbody").rows];
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !needles.every((needle) => text.includes(needle));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    figure.querySelector(".finder output").textContent = box.value.trim() ? `${shown} of ${rows.length} rows` : "";
  }

  document.addEventListener("click", ({ target }) => {
    const heading = target.closest?.(".earmark .table thead th");
    if (heading?.querySelector("button.sort") && !target.closest("a")) sort(heading);
  });
  document.addEventListener("input", ({ target }) => target.matches?.(".earmark .finder input") && search(target));
})();
