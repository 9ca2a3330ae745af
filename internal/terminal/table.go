package terminal

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	gap = "  "
	// A terminal's columns are cut no narrower than this, and a pipe's are cut to the other.
	leastCut, mostUncut = 12, 300
)

// Table writes aligned columns, and cuts the widest until they fit a terminal.
// A heading that starts with > aligns its column to the right.
func (o *Output) Table(headings []string, rows [][]any) {
	cells, widths := make([][]Text, 1+len(rows)), make([]int, len(headings))
	for _, heading := range headings {
		cells[0] = append(cells[0], Dim.Of(strings.TrimPrefix(heading, ">")))
	}
	for i, row := range rows {
		for _, value := range row {
			cells[i+1] = append(cells[i+1], textOf(value))
		}
	}
	for _, row := range cells {
		for j, cell := range row {
			widths[j] = min(mostUncut, max(widths[j], runewidth.StringWidth(cell.text)))
		}
	}
	o.fit(widths)
	var table strings.Builder
	for _, row := range cells {
		line := make([]string, len(row))
		for j, cell := range row {
			cell.text = runewidth.Truncate(cell.text, widths[j], "…")
			padding := strings.Repeat(" ", max(0, widths[j]-runewidth.StringWidth(cell.text)))
			if line[j] = cell.paint(o.HasColour) + padding; strings.HasPrefix(headings[j], ">") {
				line[j] = padding + cell.paint(o.HasColour)
			}
		}
		table.WriteString(strings.TrimRight(strings.Join(line, gap), " ") + "\n")
	}
	o.write(table.String())
}

// fit leaves the first column whole, since it holds what is typed next.
func (o *Output) fit(widths []int) {
	over := len(gap)*(len(widths)-1) - o.Width
	for _, width := range widths {
		over += width
	}
	for rest := widths[1:]; o.IsTerminal() && over > 0 && slices.Max(rest) > leastCut; over-- {
		rest[slices.Index(rest, slices.Max(rest))]--
	}
}

// Facts writes names and values in turn, aligned, and leaves out the values that are empty.
func (o *Output) Facts(pairs ...any) {
	width := 0
	for pair := range slices.Chunk(pairs, 2) {
		if textOf(pair[1]).text != "" {
			width = max(width, runewidth.StringWidth(textOf(pair[0]).text))
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		if textOf(pair[1]).text != "" {
			o.Line(gap, Dim.Of(runewidth.FillRight(textOf(pair[0]).text, width)), gap, pair[1])
		}
	}
}
