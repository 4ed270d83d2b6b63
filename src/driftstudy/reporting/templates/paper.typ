// Everything shown comes from `paper`, as strings, so no name is ever read as markup.
#let paper = json(bytes(sys.inputs.paper))

#let table-size = 8pt
#let unbroken-lines = 24 // A longer table may go on to the next page.
#let narrow-share = 0.9 // Of a narrow figure's size, so that six fit on a page.
#let tallest-figure = 20cm
#let text-width = 17.8cm
#let narrowest-prose = 14em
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
#let paragraph(item, introduces: false) = {
  let heads = item.parts.all(part => part.text == "")
  let small = item.id.starts-with("reference-") or item.id.starts-with("caveat-")
  set text(size: 8.5pt) if small
  block(sticky: heads or introduces, width: 100%, above: if heads { 1.3em } else { 0.8em }, anchor(item.id) + inline(item))
}

#let caption(kind, item) = {
  text(size: 8.5pt, anchor(item.id) + strong(kind + " " + item.number + ".") + " " + item.caption)
}

// The notes run on from the last comment, so that they never start a page alone.
#let remarks(item) = {
  let comments = item.comments.map(comment => text(size: 8.5pt, inline(comment)))
  let notes = item.notes.map(note => text(size: 7.5pt, inline(note)))
  let last = (..comments.slice(calc.max(comments.len() - 1, 0)), ..notes)
  if last.len() == 0 { () } else { (..comments.slice(0, calc.max(comments.len() - 1, 0)), last.join(" ")) }
}

#let below(body) = block(width: 100%, above: 0.65em, breakable: false, { set par(leading: 0.45em); body })

// A long name, such as a class with its module, may break after a dot or before a capital, so that it keeps to its column.
#let in-pieces(word) = {
  word.text.matches(regex("[A-Z]{1,8}[^A-Z._:]{0,15}[._:]?|[^A-Z._:]{1,23}[._:]?|.")).map(piece => box(piece.text)).join()
}

#let cell(it) = {
  show regex("[!-~]{25,}"): in-pieces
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
  let body(size, prose-width) = {
    set text(size: size)
    table(
      columns: it.widths.zip(it.prose).map(((width, prose)) => if prose { prose-width(width) } else { auto }),
      align: (x, y) => (if x < it.text_columns { left } else { right }) + (if y == 0 { bottom } else { top }),
      stroke: none,
      inset: (x: 0.5em, y: if wraps { 0.36em } else { 0.27em }),
      table.header(table.hline(stroke: 0.8pt), ..it.header.map(lines => strong(lines.join(linebreak()))), rule),
      ..it.lines.enumerate().map(((index, row)) => line(index, row)).flatten(),
      table.hline(stroke: 0.8pt),
    )
  }
  // Shrink the type until the table fits, so that no figure is broken across lines and no prose is crushed.
  layout(space => {
    let least = measure(body(table-size, _ => narrowest-prose)).width
    let size = table-size * calc.min(1, 0.999 * space.width / least)
    align(center, body(size, width => calc.sqrt(width) * 1fr))
  })
}

#let results-table(item) = {
  let long(it) = it.lines.len() > unbroken-lines or it.prose.any(prose => prose)
  for (index, it) in item.sheets.enumerate() {
    let remarked = index == item.sheets.len() - 1 and remarks(item).len() > 0
    let continued = text(size: 8.5pt, strong("Table " + item.number + ", continued."))
    block(breakable: long(it), sticky: remarked and not long(it), above: 1.5em, below: 0.6em, width: 100%, {
      set par(leading: 0.45em)
      block(sticky: true, below: 0.6em, width: 100%, if index == 0 { caption("Table", item) } else { continued })
      sheet(it)
    })
  }
  remarks(item).map(below).join()
}

#let results-figure(item) = block(breakable: false, width: 100%, above: 1.3em, {
  if item.file != none {
    let picture = image.with("figures/" + item.file + ".pdf")
    context {
      let natural = measure(picture())
      let share = calc.min(if item.narrow { narrow-share } else { 0.96 }, tallest-figure / natural.height)
      block(below: 0.3em, width: 100%, align(center, picture(width: calc.min(share * natural.width, text-width))))
    }
  }
  below((caption("Figure", item), ..remarks(item)).join(" "))
})

#let shown(item) = if item.type == "table" { results-table(item) } else { results-figure(item) }

#align(center, text(size: 15pt, weight: "bold", paper.title))

#for (index, section) in paper.sections.enumerate() {
  let kind = if section.appendix and section.level == 1 { "Appendix " } else { "" }
  let number = if section.number == "" { "" } else { kind + section.number + ". " }
  if index > 0 { heading(level: section.level, anchor(section.id) + number + section.title) } else { anchor(section.id) }
  for (place, row) in section.blocks.enumerate() {
    if row.first().type == "paragraph" {
      let next = section.blocks.at(place + 1, default: ((type: "paragraph"),)).first()
      paragraph(row.first(), introduces: place == 0 and index > 0 and next.type != "paragraph")
    } else if row.len() == 1 {
      shown(row.first())
    } else {
      let long = row.any(item => item.type == "table" and item.rows.len() > 2 * unbroken-lines)
      block(breakable: long, above: 1.5em, grid(columns: (1fr, 1fr), column-gutter: 1.5em, ..row.map(shown)))
    }
    if row.first().type != "paragraph" { v(1.3em, weak: true) }
  }
}
