package patch

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxDiffBytes = 16 << 10
	maxLineBytes = 2 << 10
	cutNotice    = "… the rest of the diff is cut\n"
)

var marks = map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}

// unified finds one hunk at a time, so its work is bounded by what it shows and not by the values.
func unified(before, after string) string {
	var out strings.Builder
	for from, to := 1, 1; before != after; {
		start := startOfContext(before, after)
		skipped := strings.Count(before[:start], "\n")
		before, after, from, to = before[start:], after[start:], from+skipped, to+skipped

		near := window(before)
		diff, err := udiff.ToUnifiedDiff("", "", near, udiff.Lines(near, window(after)), udiff.DefaultContextLines)
		if err != nil || len(diff.Hunks) == 0 {
			return out.String() + cutNotice
		}
		hunk := diff.Hunks[0]
		lead := hunk.FromLine - 1
		old, updated := lead, lead
		for _, line := range hunk.Lines {
			if line.Kind != udiff.Insert {
				old++
			}
			if line.Kind != udiff.Delete {
				updated++
			}
		}
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", span(from+lead, old-lead), span(to+lead, updated-lead))
		if !writeLines(&out, hunk.Lines) {
			return out.String() + cutNotice
		}
		before, after, from, to = skipLines(before, old), skipLines(after, updated), from+old, to+updated
	}
	return out.String()
}

func writeLines(out *strings.Builder, lines []udiff.Line) (fit bool) {
	for i, line := range lines {
		if out.Len() > maxDiffBytes {
			return false
		}
		text, ended := strings.CutSuffix(line.Content, "\n")
		if len(text) > maxLineBytes {
			text = excerpt(text, counterpart(lines, i))
		}
		out.WriteString(marks[line.Kind] + text + "\n")
		if !ended {
			out.WriteString("\\ No newline at end of file\n")
		}
	}
	return true
}

// window has more lines than a diff can show, since each takes at least two bytes there.
func window(text string) string {
	return text[:len(text)-len(skipLines(text, maxDiffBytes/2+1))]
}

func skipLines(text string, count int) string {
	for ; count > 0 && text != ""; count-- {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

func span(first, lines int) string {
	if lines == 0 {
		first--
	}
	return fmt.Sprintf("%d,%d", first, lines)
}

// startOfContext returns the offset of the first line to show before the first difference.
func startOfContext(a, b string) int {
	start := sharedPrefix(a, b)
	for range udiff.DefaultContextLines + 1 {
		start = strings.LastIndexByte(a[:max(start, 0)], '\n')
	}
	return start + 1
}

func sharedPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// counterpart returns the line that replaced line i, or that it replaced, if there is one.
func counterpart(lines []udiff.Line, i int) string {
	var rank int
	start := i
	for start > 0 && lines[start-1].Kind != udiff.Equal {
		if start--; lines[start].Kind == lines[i].Kind {
			rank++
		}
	}
	for _, line := range lines[start:] {
		if line.Kind == udiff.Equal || lines[i].Kind == udiff.Equal {
			break
		}
		if line.Kind != lines[i].Kind {
			if rank--; rank < 0 {
				return line.Content
			}
		}
	}
	return ""
}

// excerpt keeps the part of a long line where it starts to differ from the other.
func excerpt(line, other string) string {
	start := max(0, sharedPrefix(line, other)-maxLineBytes/8)
	for !utf8.RuneStart(line[start]) {
		start--
	}
	end := min(len(line), start+maxLineBytes)
	for end < len(line) && !utf8.RuneStart(line[end]) {
		end--
	}
	return omission(start) + line[start:end] + omission(len(line)-end)
}

func omission(length int) string {
	if length == 0 {
		return ""
	}
	return fmt.Sprintf("[… %d bytes cut …]", length)
}
