// A sortable list, a page at a time, beside its chosen item. It reads the filters `sort`, `page`, `row` and `of`.
const PAGE_SIZE = 20;
const SNIPPET = 120;
const alphabet = new Intl.Collator("en", { numeric: true });
let lastSorted = {};  // so that moving through a list does not sort it again

// A column has a `name` for the address, a `title`, its `text` for an item, and may have a `cell` and a `style`.
function sorted(items, columns, order = "") {
  const column = columns.find(({ name }) => name === order.replace(/^-/, ""));
  if (!column) return items;
  const groups = Map.groupBy(items, (item) => (column.text(item) ?? "").slice(0, SNIPPET));
  const keys = [...groups.keys()].sort(alphabet.compare);
  return (order.startsWith("-") ? keys.reverse() : keys).flatMap((key) => groups.get(key));
}

function headingOf(column, order) {
  const orders = [column.name, `-${column.name}`];
  const button = element("button", "sort", column.title);
  Object.assign(button, { type: "button", name: column.name });
  button.onclick = () => change({ sort: orders[orders.indexOf(order) + 1], page: null, row: null, of: null });
  const heading = element("th", column.style, button);
  Object.assign(heading, { scope: "col", ariaSort: ["ascending", "descending"][orders.indexOf(order)] ?? null });
  return heading;
}

// `keyOf` gives the filters that name an item, and `detailOf` what is shown beside the list for it.
function showList(view, filters, { items: unsorted, columns, keyOf, detailOf }) {
  const [table, detail] = [view.querySelector(".list"), view.querySelector(".detail")];
  const listing = address(view.dataset.view, { ...filters, page: null, row: null, of: null });
  if (lastSorted.listing !== listing) lastSorted = { listing, items: sorted(unsorted, columns, filters.sort) };
  const { items } = lastSorted;
  const lastPage = Math.max(0, Math.ceil(items.length / PAGE_SIZE) - 1);
  const named = filters.row ? items.findIndex((item) => Object.entries(keyOf(item)).every(([name, value]) => [undefined, String(value)].includes(filters[name]))) : -1;
  const page = named >= 0 ? Math.floor(named / PAGE_SIZE) : Math.min(lastPage, Math.max(0, (parseInt(filters.page) || 1) - 1));
  const [first, chosen] = [page * PAGE_SIZE, named >= 0 ? named : page * PAGE_SIZE];
  const choose = (index, replaces) => items[index] && change({ page: null, ...keyOf(items[index]) }, replaces);

  const lines = items.slice(first, first + PAGE_SIZE).map((item, offset) => {
    const index = first + offset;
    const cells = columns.map((column) => element("td", column.style, ...(column.cell?.(item) ?? [column.text(item)?.slice(0, SNIPPET)])));
    const line = element("tr", "", ...cells);
    Object.assign(line, { tabIndex: index === chosen ? 0 : -1, ariaCurrent: index === chosen ? "true" : null });
    line.onclick = () => {
      choose(index);
      if (detail.offsetTop > table.offsetTop + table.offsetHeight) detail.scrollIntoView();  // on a phone it lies below
    };
    line.onkeydown = (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      const target = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: items.length - 1 }[event.key];
      if (event.key === "Enter") line.click();
      if (target === undefined) return;
      event.preventDefault();
      choose(target, true);
    };
    return line;
  });

  const focused = table.contains(document.activeElement) && document.activeElement;
  table.tHead.rows[0].replaceChildren(...columns.map((column) => headingOf(column, filters.sort)));
  table.tBodies[0].replaceChildren(...lines);
  if (focused) (focused.name ? table.querySelector(`[name=${focused.name}]`) : lines[chosen - first])?.focus();

  view.querySelector(".count").textContent = lines.length
    ? `${thousands(first + 1)} to ${thousands(first + lines.length)} of ${counted(items.length, "row")}` : "No row matches";
  for (const [name, target] of [[".earlier", page - 1], [".later", page + 1]]) {
    const [button, exists] = [view.querySelector(name), target >= 0 && target <= lastPage];
    button.ariaDisabled = String(!exists);  // a disabled button would lose the focus
    button.onclick = () => exists && change({ page: target ? target + 1 : null, row: null, of: null });
  }
  const absence = filters.row && named < 0 ? [element("p", "warning", `The row ${filters.row} is not in this list.`)] : [];
  detail.replaceChildren(...absence, ...(lines.length ? detailOf(items[chosen]) : []));
}

// Each task among some items with its count, for a menu.
function taskEntries(items, taskOf) {
  const counts = [...tally(items, taskOf)].filter(([task]) => task).sort(([one], [other]) => alphabet.compare(one, other));
  return [["", "All"], ...counts.map(([task, count]) => [task, `${task} (${thousands(count)})`])];
}
