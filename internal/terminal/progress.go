package terminal

import (
	"sync"
	"sync/atomic"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// Progress is a bar on a terminal. Elsewhere it writes a line for each new note.
type Progress struct {
	out  *Output
	text atomic.Pointer[string]

	mu       sync.Mutex
	all      *mpb.Progress
	bar      *mpb.Bar
	note     string
	hasEnded bool
}

// Progress returns a bar, which appears with the first Show and goes with End.
func (o *Output) Progress() *Progress { return &Progress{out: o} }

// Show takes the counts in words, and a note of what is going on. With no total, there is a spinner.
func (p *Progress) Show(done, total int64, counts, note string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.hasEnded:
	case p.out.IsTerminal():
		if p.text.Store(new(Escape(counts+"  "+note, ""))); p.bar == nil {
			p.start(total)
		}
		p.bar.SetTotal(max(total, done+1), false)
		p.bar.SetCurrent(done)
	case note != "" && note != p.note:
		p.out.Line(counts, "; ", note)
	}
	p.note = note
}

func (p *Progress) start(total int64) {
	var style mpb.BarFillerBuilder = mpb.BarStyle()
	width := 24
	if total == 0 {
		style, width = mpb.SpinnerStyle(), 1
	}
	p.all = mpb.New(mpb.WithOutput(p.out.Writer))
	p.bar = p.all.New(0, style, mpb.BarWidth(width), mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
		return runewidth.Truncate(*p.text.Load(), max(1, p.out.Width-width-3), "…")
	})))
}

// End may be called more than once.
func (p *Progress) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil && !p.hasEnded {
		p.bar.Abort(true)
		p.all.Wait()
	}
	p.hasEnded = true
}
