"use strict";

const PRINTED_WIDTH = 680;  // In pixels: what A4 and Letter leave between their margins.
const MOST_PINNED = 0.45;  // The share of a table's box that its pinned names may take.
const FEW_POINTS = 20;  // A shorter curve shows its points.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Tables

const LEADING_NUMBER = /^(?:p\s*)?[<>=]?\s*([-+]?[\d,]*\.?\d+(?:e[-+]?\d+)?)(?![\d.,:-]|\p{L})/u;
const collator = new Intl.Collator(undefined, { numeric: true });
const isBlank = (text) => text === "" || text === "–";

function leadingNumber(text) {
  const found = LEADING_NUMBER.exec(text.replace("−", "-"));
  return found ? Number(found[1].replaceAll(",", "")) : null;
}

// Numbers come before words, and blanks last, in either direction.
function compareCells(one, other, direction) {
  const kind = (text) => {
    if (isBlank(text)) return 2;
    return leadingNumber(text) === null ? 1 : 0;
  };
  const within = leadingNumber(one) - leadingNumber(other) || collator.compare(one, other);
  return kind(one) - kind(other) || direction * within;
}

// Clicks on a heading sort up, then down, then restore the study's order. Totals stay below their group.
function makeSortable(table) {
  const groups = [...table.tBodies].map((body) => ({ body, rows: [...body.rows] }));
  const headings = all("th", table);
  headings.forEach((heading, column) => heading.querySelector("button").addEventListener("click", () => {
    const order = heading.ariaSort === null ? "ascending" : { ascending: "descending" }[heading.ariaSort];
    const direction = order === "ascending" ? 1 : -1;
    const text = (row) => row.cells[column].textContent.trim();
    const compare = (one, other) => (order ? compareCells(text(one), text(other), direction) : 0);
    for (const { body, rows } of groups) {
      const totals = rows.filter((row) => row.matches(".total"));
      const others = rows.filter((row) => !row.matches(".total")).sort(compare);
      body.append(...others, ...totals);
      const group = (row) => row?.querySelector(".group")?.textContent;
      others.forEach((row, index) => row.classList.toggle("opens", group(row) !== group(others[index - 1])));
    }
    const byGroup = (one, other) => (column === 0 ? compare(one.rows[0], other.rows[0]) : 0);
    table.append(...[...groups].sort(byGroup).map((group) => group.body));
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = order ?? null;
  }));
}

// Where a table is wider than the page, pins as many of its columns of names as leave room for the rest.
function pinNames(table) {
  const box = table.parentElement;
  const widths = all("th", table).slice(0, Number(table.dataset.nameColumns)).map((heading) => heading.offsetWidth);
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  let first = box.scrollWidth > box.clientWidth ? 0 : widths.length;
  while (sum(widths.slice(first)) > MOST_PINNED * box.clientWidth) first += 1;
  for (const row of table.rows) {
    widths.forEach((_, column) => {
      row.cells[column].classList.toggle("pinned", column >= first);
      row.cells[column].style.left = column >= first ? `${sum(widths.slice(first, column))}px` : "";
    });
  }
}

// Scrolls a wide table, if need be, as far as the column that is best most often.
function showWinner(table) {
  const headings = all("th", table);
  const wins = headings.map(() => 0);
  for (const cell of all(".best:not(.text)", table)) wins[cell.cellIndex] += 1;
  const winner = headings[wins.indexOf(Math.max(...wins))].getBoundingClientRect();
  const box = table.parentElement;
  if (Math.max(...wins) > 0) box.scrollLeft = winner.right - box.getBoundingClientRect().left - box.clientWidth;
}

function fitToPaper(table) {
  table.classList.add("printed");
  table.style.width = "min-content";
  table.style.setProperty("--print-scale", Math.min(1, PRINTED_WIDTH / table.offsetWidth));
  table.style.width = "";
}

// The explorer

// Plotly reads some HTML tags in names.
const plain = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const styleOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const written = (value, format) => value?.toLocaleString("en", format) ?? "–";

function lightened(colour, share) {
  const channels = [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
  return `rgb(${channels.map((channel) => Math.round(channel + share * (255 - channel))).join(", ")})`;
}

class Explorer {
  constructor(section, data) {
    this.data = data;
    this.section = section;
    this.plot = this.part("plot");
    this.choosers = all("select", section);
    this.entries = all(".legend li", section);
    this.boxes = all(".legend input", section);
    this.slider = section.querySelector("[type=range]");
    this.reading = false;  // Whether the slider has been moved since the curves last changed.
    this.printing = false;
    this.restore();
    this.listen();
    this.draw();
  }

  part(name) {
    return document.getElementById(`explorer-${name}`);
  }

  listen() {
    const changed = () => { this.remember(); this.draw(); };
    const show = (wanted) => { this.boxes.forEach((box, method) => { box.checked = wanted(method); }); changed(); };
    for (const chooser of this.choosers) chooser.addEventListener("change", () => { this.reading = false; changed(); });
    for (const box of this.boxes) box.addEventListener("change", changed);
    this.entries.forEach((entry, only) => {
      entry.querySelector("button").addEventListener("click", () => show((method) => method === only));
    });
    this.part("all").addEventListener("click", () => show(() => true));
    this.part("whole").addEventListener("click", () => {
      Plotly.relayout(this.plot, { "xaxis.autorange": true, "yaxis.autorange": true });
    });
    this.slider.addEventListener("input", () => { this.reading = true; this.draw(); });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    addEventListener("resize", () => this.draw());
    addEventListener("hashchange", () => this.remember());
    addEventListener("beforeprint", () => { this.printing = true; this.draw(); });
    addEventListener("afterprint", () => { this.printing = false; this.draw(); });
  }

  // The form turns off the browser's own memory of its controls, which on Back would set them after the drawing.
  remember() {
    const chosen = this.choosers.map((chooser) => chooser.value);
    const hidden = this.data.methods.filter((_, method) => !this.boxes[method].checked).map((method) => method.title);
    history.replaceState({ chosen, hidden }, "");
  }

  // By name, as the study may have been run again since.
  restore() {
    if (!history.state) return;
    this.choosers.forEach((chooser, index) => {
      chooser.value = history.state.chosen[index];
      chooser.selectedIndex = Math.max(chooser.selectedIndex, 0);
    });
    this.boxes.forEach((box, method) => { box.checked = !history.state.hidden.includes(this.data.methods[method].title); });
  }

  draw() {
    const chosen = this.choosers.map((chooser) => chooser.selectedIndex);
    const [stream, labelling, metric] = [this.data.streams, this.data.labellings, this.data.metrics]
      .map((options, index) => options[chosen[index]]);
    const curves = this.data.curves[chosen.join("/")] ?? { x: [], y: {} };
    // Paper is white, whatever the screen's style.
    const theme = this.printing
      ? { ink: "black", muted: "grey", grid: "gainsboro", paper: "white", lightening: 0 }
      : Object.fromEntries(["ink", "muted", "grid", "paper", "lightening"].map((name) => [name, styleOf(`--${name}`)]));
    const colours = this.data.methods.map((method) => lightened(method.colour, Number(theme.lightening)));
    const lines = Object.entries(curves.y).filter(([method]) => this.boxes[method].checked).map(([method, y]) => ({
      x: curves.x,
      y,
      name: plain(this.data.methods[method].title),
      mode: y.length < FEW_POINTS || y.includes(null) ? "lines+markers" : "lines",
      line: { color: colours[method], dash: this.data.methods[method].dash },
    }));

    this.part("title").textContent = `${metric.axis} on ${stream.title}, with ${labelling.title}`;
    this.part("marks").textContent = [
      stream.known.length ? "Dashed vertical lines mark the known drifts." : "",
      stream.found.length ? "Triangles mark the sudden changes that were found." : "",
    ].join(" ");
    this.showLegend(stream, curves, colours);
    const axis = { visible: lines.length > 0, gridcolor: theme.grid, zerolinecolor: theme.muted, automargin: true, exponentformat: "none" };
    Plotly.react(this.plot, lines, {
      width: this.printing ? PRINTED_WIDTH : this.section.clientWidth,
      height: this.plot.clientHeight,
      margin: { t: 16, r: 12, b: 40, l: 40 },
      font: { family: "system-ui, sans-serif", color: theme.ink },
      paper_bgcolor: theme.paper,
      plot_bgcolor: theme.paper,
      separators: ".,",
      // A zoom lasts for as long as its axis keeps its meaning.
      uirevision: true,
      xaxis: {
        ...axis,
        showgrid: false,  // Upright lines are drifts.
        uirevision: `stream ${chosen[0]}`,
        ...(stream.dated ? { type: "date", title: { text: "Date" } } : { type: "linear", title: { text: "Row" }, tickformat: ",", hoverformat: "," }),
      },
      yaxis: { ...axis, uirevision: `stream ${chosen[0]}, metric ${chosen[2]}`, title: { text: plain(metric.axis) }, hoverformat: ",.3~r" },
      hovermode: "x unified",
      hoverlabel: { namelength: -1 },
      showlegend: false,
      ...(lines.length ? this.marks(stream, curves, theme) : this.emptiness(curves)),
    }, { displayModeBar: false, showTips: false });
  }

  showLegend(stream, curves, colours) {
    this.slider.max = Math.max(curves.x.length - 1, 0);
    this.slider.disabled = curves.x.length === 0;
    if (!this.reading) this.slider.value = this.slider.max;
    const point = this.slider.valueAsNumber;
    const position = stream.dated ? curves.x[point] ?? "–" : `row ${written(curves.x[point])}`;
    const spoken = [position];
    this.entries.forEach((entry, method) => {
      const value = written(curves.y[method]?.[point], { minimumSignificantDigits: 3 });
      entry.querySelector("svg").style.stroke = colours[method];
      entry.querySelector("output").value = value;
      for (const control of all("input, button", entry)) control.disabled = !(method in curves.y);
      if (this.boxes[method].matches(":checked:enabled")) spoken.push(`${this.data.methods[method].title} ${value}`);
    });
    this.part("position").value = position;
    this.slider.ariaValueText = spoken.join("; ");
  }

  marks(stream, curves, theme) {
    const upright = (x, line) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line });
    const shapes = stream.known.map((x) => upright(x, { color: theme.muted, width: 1, dash: "dash" }));
    if (this.reading && !this.printing) shapes.push(upright(curves.x[this.slider.value], { color: theme.ink, width: 1 }));
    const triangle = { text: "▼", yref: "paper", y: 1, yanchor: "middle", showarrow: false, font: { color: theme.muted } };
    return { shapes, annotations: stream.found.map((x) => ({ ...triangle, x })) };
  }

  emptiness(curves) {
    const text = Object.keys(curves.y).length ? "No method is ticked." : "No method has such a curve here.";
    return { annotations: [{ text, xref: "paper", yref: "paper", x: 0.5, y: 0.5, showarrow: false, font: { size: 15 } }] };
  }
}

const tables = all("table");
tables.forEach(makeSortable);
tables.forEach(pinNames);
tables.forEach(showWinner);
addEventListener("resize", () => tables.forEach(pinNames));
addEventListener("beforeprint", () => tables.forEach(fitToPaper));
addEventListener("afterprint", () => tables.forEach((table) => table.classList.remove("printed")));

const stored = document.getElementById("explorer-data");
if (stored) new Explorer(document.getElementById("explorer"), JSON.parse(stored.textContent));
