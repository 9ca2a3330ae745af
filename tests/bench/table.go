//go:build real

package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// table prints its rows as Markdown when it is flushed.
type table struct {
	*tabwriter.Writer
}

func newTable(title string, columns ...any) table {
	fmt.Fprintf(os.Stdout, "\n%s\n\n", title)
	t := table{tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)}
	t.row(columns...)
	fmt.Fprintln(t, strings.Repeat("|---\t", len(columns))+"|")
	return t
}

func (t table) row(cells ...any) {
	for _, cell := range cells {
		switch value := cell.(type) {
		case int:
			cell = humanize.Comma(int64(value))
		case int64:
			cell = humanize.Comma(value)
		case float64:
			cell = humanize.Comma(int64(value + 0.5))
		case time.Duration:
			cell = fmt.Sprintf("%.1f ms", value.Seconds()*1000)
		}
		fmt.Fprintf(t, "| %v\t", cell)
	}
	fmt.Fprintln(t, "|")
}

func ratio[T int64 | float64 | time.Duration](a, b T) string {
	return fmt.Sprintf("%.2f", float64(a)/float64(b))
}

func peaks(results ...result) string {
	all := make([]string, len(results))
	for i, r := range results {
		all[i] = fmt.Sprint(r.peakMiB)
	}
	return strings.Join(all, " / ")
}
