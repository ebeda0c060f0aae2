import { button, h, show } from "./dom.js";
import { moment, NONE, number } from "./format.js";

const PAGE_ROWS = 25;
const TYPING_PAUSE_MS = 150;

// A narrow table becomes a list of cards, where each cell shows its column's name.
const cell = (name, content) => h("td", { "data-label": name || null }, h("div", [content]));
const heading = (content) => h("th", { scope: "col" }, content || h("span.unseen", "Actions"));

export function table(header, rows, label) {
  const body = h("tbody", rows.map((cells) => h("tr", cells.map((content, at) => cell(header[at], content)))));
  return h(".table", h("table", { "aria-label": label }, h("thead", h("tr", header.map(heading))), body));
}

export const timeColumn = (name, field) => ({ name, value: (row) => row[field], cell: (row) => (row[field] ? moment(row[field]) : NONE) });

/** Puts "cell 2" before "cell 10". A collator would take seconds over 100,000 rows. */
function sortKey(value) {
  return typeof value === "string" ? value.slice(0, 80).toLowerCase().replace(/\d+/g, (digits) => digits.padStart(16, "0")) : value;
}

/** Rows with no value come last in either direction. */
function sorted(rows, valueOf, direction) {
  const keyed = rows.map((row) => [sortKey(valueOf(row)), row]);
  keyed.sort(([a], [b]) => (a == null) - (b == null) || direction * ((a > b) - (a < b)));
  return keyed.map(([, row]) => row);
}

/**
 * Rows with counts on top, search, sorting, filters and paging. Only one page is in the document.
 * A column is { name, value?(row), cell?(row) }: `value` is what is sorted, searched and by default
 * shown. A group is { name, tone, has(row) }. `rank` puts what needs attention first, `text` gives
 * more to search, and `detail` is what a row opens to.
 */
export function dataTable({ label, columns, groups = [], rank = () => 0, text = () => "", detail }) {
  const everything = { name: "All", has: () => true };
  const [counts, head, body, pager] = [h(".counts", { role: "group", "aria-label": "Filter" }), h("tr"), h("tbody"), h(".pager")];
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": `Search ${label}`, spellcheck: "false" });
  const [opened, searchable] = [new WeakSet(), new WeakMap()];
  let [rows, ordered, shown, filter, order, page, typing] = [[], [], [], everything, null, 0];

  function words(row) {
    if (!searchable.has(row)) searchable.set(row, [...columns.map(({ value }) => value?.(row)), text(row)].join("\n").toLowerCase());
    return searchable.get(row);
  }

  function arrange(toPage = 0) {
    const wanted = search.value.trim().toLowerCase();
    shown = ordered.filter((row) => filter.has(row) && (!wanted || words(row).includes(wanted)));
    turnTo(toPage);
  }

  function sort(next, toPage) {
    order = next;
    ordered = order ? sorted(rows, order.column.value, order.direction) : rows;
    show(head, columns.map(columnHeading));
    arrange(toPage);
  }

  /** Pressing a heading goes up, then down, then back to the first order. */
  function columnHeading(column) {
    const direction = order?.column === column ? order.direction : 0;
    const next = direction < 0 ? null : { column, direction: direction ? -1 : 1 };
    const element = heading(column.value ? button(".link.repeats", column.name, () => sort(next)) : column.name);
    if (direction) element.ariaSort = direction > 0 ? "ascending" : "descending";
    return element;
  }

  function showCounts() {
    const choose = (group) => () => ((filter = group), showCounts(), arrange());
    const chip = (group) => {
      const total = rows.reduce((sum, row) => sum + Boolean(group.has(row)), 0);
      const attributes = { "data-tone": total > 0 && group.tone, "aria-pressed": String(group === filter) };
      const isWorthShowing = total > 0 || group === filter || group === groups[0];
      return isWorthShowing && button("", [h("strong", number(total)), " ", group.name], choose(group), attributes);
    };
    show(counts, groups.length > 0 && [...groups, everything].map(chip));
  }

  function line(row) {
    const contents = columns.map((column) => (column.cell ? column.cell(row) : (column.value(row) ?? NONE)));
    const more = h("tr.detail");
    function open(isOpen) {
      opened[isOpen ? "add" : "delete"](row);
      contents[0].ariaExpanded = String(isOpen);
      show(more, isOpen && h("td", { colspan: columns.length }, h(".stack", detail(row)))).hidden = !isOpen;
    }
    if (detail) {
      contents[0] = button(".link.opener", [contents[0]], () => open(more.hidden));
      open(opened.has(row));
    }
    return [h("tr", contents.map((content, at) => cell(columns[at].name, content))), detail && more];
  }

  function turnTo(wanted) {
    const last = Math.max(0, Math.ceil(shown.length / PAGE_ROWS) - 1);
    page = Math.max(0, Math.min(wanted, last));
    const [from, to] = [page * PAGE_ROWS, Math.min(shown.length, (page + 1) * PAGE_ROWS)];
    const step = ([name, target]) => {
      const isPossible = target !== page && target >= 0 && target <= last;
      return button(".small.repeats", name, () => turnTo(target), { "aria-disabled": !isPossible && "true" });
    };
    const place = shown.length ? `${number(from + 1)}–${number(to)} of ${number(shown.length)}` : rows.length ? "Nothing matches." : "None yet.";
    show(body, shown.slice(from, to).map(line));
    show(pager, h("span.hint", place), last > 0 && Object.entries({ First: 0, Previous: page - 1, Next: page + 1, Last: last }).map(step));
  }

  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(arrange, TYPING_PAUSE_MS);
  });
  // The pager is above the rows, so that it stays under the pointer as their heights change.
  const element = h(".stack", counts, h(".toolbar", search, pager), h(".table", h("table", { "aria-label": label }, h("thead", head), body)));
  return {
    element,
    /** New rows keep the search, the order and the page. */
    set(given) {
      rows = sorted(given, rank, 1);
      showCounts();
      sort(order, page);
      return element;
    },
  };
}
