"use strict";
(() => {
  const PAGE = 15;
  const words = document.body.dataset;
  const language = document.documentElement.lang;
  const numbers = new Intl.NumberFormat(language);

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const button = (textContent, onclick) => make("button", { type: "button", textContent, onclick });

  function offer(figure, format, type, content) {
    const save = button(format, () => {
      const href = URL.createObjectURL(new Blob([content()], { type }));
      make("a", { href, download: `${figure.dataset.name}.${format.toLowerCase()}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    });
    save.title = words.save.replace("{format}", format);
    figure.querySelector("figcaption").append(save);
  }

  // Arabic and Persian letter forms, digits and the half-space make no difference to the filter.
  const fold = (text) => text.toLowerCase().replace(/[يى]/g, "ی").replace(/ك/g, "ک").replace(/\u200c/g, "")
    .replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16);

  function browse(figure, columns) {
    const body = figure.querySelector("tbody");
    const headings = [...figure.querySelectorAll("th")];
    const kinds = headings.map((heading) => heading.className);
    const order = columns[0].rows.map((_, row) => row);
    const filter = make("input", { type: "search", placeholder: words.filter, ariaLabel: words.filter });
    const status = make("span", { role: "status" });
    const previous = button(words.previous, () => show(start - PAGE));
    const next = button(words.next, () => show(start + PAGE));
    let matching = order;
    let start = 0;

    function show(from) {
      start = from;
      const rows = matching.slice(start, start + PAGE);
      // `shown` is markup that Saba escaped when it wrote the report.
      body.innerHTML = rows.map((row) => "<tr>" + columns.map((column, place) =>
        `<td class="${kinds[place]}">${column.shown[column.rows[row]]}</td>`).join("") + "</tr>").join("");
      const counts = { first: start + 1, last: start + rows.length, total: matching.length };
      status.textContent = rows.length
        ? words.showing.replace(/\{(\w+)\}/g, (_, name) => numbers.format(counts[name])) : words.no_match;
      previous.disabled = start === 0;
      next.disabled = start + PAGE >= matching.length;
    }

    function narrow() {
      matching = order;
      for (const term of fold(filter.value).split(/\s+/).filter(Boolean)) {
        const searched = columns.filter((_, place) => kinds[place] !== "n");
        const found = searched.map((column) => {
          column.texts ??= column.shown.map((shown, place) =>
            fold(`${shown.replace(/<[^>]*>/g, "")} ${column.values[place] ?? ""}`));
          return column.texts.map((text) => text.includes(term));
        });
        matching = matching.filter((row) => searched.some((column, place) => found[place][column.rows[row]]));
      }
      show(0);
    }

    function sort(place) {
      const { values, rows } = columns[place];
      const was = headings[place].ariaSort;
      const descending = was ? was === "ascending" : kinds[place] === "n";
      headings.forEach((heading) => heading.removeAttribute("aria-sort"));
      headings[place].ariaSort = descending ? "descending" : "ascending";
      order.sort((one, other) => {
        const a = values[rows[one]], b = values[rows[other]];
        if (a === null || b === null) return (a === null) - (b === null);
        return ((a > b) - (a < b)) * (descending ? -1 : 1);
      });
      narrow();
    }

    headings.forEach((heading, place) => heading.replaceChildren(button(heading.textContent, () => sort(place))));
    filter.oninput = narrow;
    const controls = make("div", { className: "controls" });
    controls.append(filter);
    if (order.length > PAGE) controls.append(status, previous, next);
    if (order.length > 5 || figure.dataset.name === "sites") figure.querySelector(".body").before(controls);
    show(0);

    const field = (value) => typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : value ?? "";
    return () => [columns.map((column) => column.key), ...matching.map((row) =>
      columns.map((column) => field(column.values[column.rows[row]])))].map((row) => row.join(",") + "\r\n").join("");
  }

  for (const figure of document.querySelectorAll("figure")) {
    const chart = figure.querySelector("svg");
    const data = figure.querySelector("script");
    const csv = data ? browse(figure, JSON.parse(data.textContent)) : () => figure.dataset.csv;
    if (chart) offer(figure, "SVG", "image/svg+xml", () => new XMLSerializer().serializeToString(chart));
    offer(figure, "CSV", "text/csv", () => "\ufeff" + csv());
  }
})();
