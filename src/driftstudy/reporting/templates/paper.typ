// Everything shown comes from `paper`, as strings, so no name is ever read as markup.
#let paper = json(bytes(sys.inputs.paper))

#let table-size = 8pt
#let unbroken-lines = 24 // A longer table may go on to the next page.
#let grey = luma(95)

#set document(title: paper.title, date: none)
#set page(paper: "a4", margin: (x: 1.6cm, top: 1.7cm, bottom: 2cm), numbering: "1")
#set text(size: 9.5pt)
#set par(justify: true, leading: 0.55em, spacing: 0.8em)
#show heading.where(level: 1): set text(size: 12pt)
#show heading.where(level: 2): set text(size: 10pt)
#show link: set text(fill: rgb("#17457a"))

#let anchor(id) = if id != "" [#metadata(none)#label(id)]
#let linked(body, id) = if id == "" { body } else { link(label(id), body) }

#let inline(item) = {
  if item.lead != "" { strong(item.lead) + " " }
  for part in item.parts { linked(part.text, part.link) }
}

// A lead with no text heads the paragraphs that follow it.
#let paragraph(item) = {
  let heads = item.parts.all(part => part.text == "")
  let small = item.id.starts-with("reference-") or item.id.starts-with("caveat-")
  set text(size: 8.5pt) if small
  block(sticky: heads, width: 100%, above: if heads { 1.3em } else { 0.8em }, anchor(item.id) + inline(item))
}

#let caption(kind, item) = text(size: 8.5pt, anchor(item.id) + strong(kind + " " + item.number + ".") + " " + item.caption)

#let remarks(item) = {
  set par(spacing: 0.6em)
  for comment in item.comments { block(width: 100%, above: 0.65em, text(size: 8.5pt, inline(comment))) }
  if item.notes.len() > 0 { block(width: 100%, above: 0.6em, text(size: 7.5pt, item.notes.map(inline).join(" "))) }
}

#let cell(it) = {
  let ours = linked(if it.best { strong(it.text) } else { it.text }, it.link)
  if it.published == "" { ours } else { ours + text(fill: grey, " [" + it.published + "]") }
}

#let sheet(it) = {
  set par(justify: false, leading: 0.4em)
  let rule = table.hline(stroke: 0.35pt)
  let wraps = it.prose.any(prose => prose)
  let line(index, row) = {
    if row.ruled and index > 0 { (rule,) }
    if row.heading != "" {
      (table.header(level: 2, table.cell(colspan: it.widths.len(), align: left, emph(row.heading))),)
    }
    row.cells.map(content => table.cell(breakable: false, cell(content)))
  }
  let body(size) = {
    set text(size: size)
    table(
      columns: it.widths.zip(it.prose).map(((width, prose)) => if prose { calc.sqrt(width) * 1fr } else { auto }),
      align: (x, y) => (if x < it.text_columns { left } else { right }) + (if y == 0 { bottom } else { top }),
      stroke: none,
      inset: (x: 0.5em, y: if wraps { 0.36em } else { 0.27em }),
      table.header(table.hline(stroke: 0.8pt), ..it.header.map(lines => strong(lines.join(linebreak()))), rule),
      ..it.lines.enumerate().map(((index, row)) => line(index, row)).flatten(),
      table.hline(stroke: 0.8pt),
    )
  }
  // Shrink the type until the table fits, so that no figure is broken across lines.
  layout(space => {
    let natural = if wraps { space.width } else { measure(body(table-size)).width }
    align(center, body(table-size * calc.min(1, 0.999 * space.width / natural)))
  })
}

#let results-table(item) = {
  let long(it) = it.lines.len() > unbroken-lines or it.prose.any(prose => prose)
  for (index, it) in item.sheets.enumerate() {
    block(breakable: long(it), sticky: not long(it) and index == item.sheets.len() - 1 and item.comments.len() + item.notes.len() > 0, above: 1.5em, below: 0.6em, width: 100%, {
      let title = if index == 0 { caption("Table", item) } else { text(size: 8.5pt, strong("Table " + item.number + ", continued.")) }
      block(sticky: true, below: 0.6em, width: 100%, title)
      sheet(it)
    })
  }
  remarks(item)
}

#let results-figure(item) = block(breakable: false, width: 100%, above: 1.3em, {
  if item.file != none {
    let picture = "figures/" + item.file + ".pdf"
    let tallest = 20cm
    context {
      let fits = measure(image(picture)).height <= tallest
      block(below: 0.5em, width: 100%, align(center, if fits { image(picture) } else { image(picture, height: tallest) }))
    }
  }
  block(width: 100%, caption("Figure", item))
  remarks(item)
})

#let shown(item) = (paragraph: paragraph, table: results-table, figure: results-figure).at(item.type)(item)

#align(center, text(size: 15pt, weight: "bold", paper.title))

#for (index, section) in paper.sections.enumerate() {
  let before = if section.number == "" { "" } else if section.appendix and section.level == 1 { "Appendix " + section.number + ". " } else { section.number + ". " }
  if index > 0 { heading(level: section.level, before + section.title) } else { v(0.4em) }
  for row in section.blocks {
    if row.len() == 1 {
      shown(row.first())
    } else {
      let long = row.any(item => item.type == "table" and item.rows.len() > 2 * unbroken-lines)
      block(breakable: long, above: 1.5em, grid(columns: (1fr, 1fr), column-gutter: 1.5em, ..row.map(shown)))
    }
    if row.first().type != "paragraph" { v(1.3em, weak: true) }
  }
}
