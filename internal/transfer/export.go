package transfer

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
)

const (
	exportPage = 1024
	// A part in a bounded answer is made of small pages, so that little of one is loaded in vain.
	partPage = 128
	// A part ends after this long, since a gateway hangs up after 30 seconds.
	partTime = 15 * time.Second
)

// Handler exports and imports.
type Handler struct {
	Store  *store.Repository
	Search *search.Searcher
}

// WriteLetters writes whole letters, and returns how many bytes. With a limit, it writes nothing and
// returns io.ErrShortBuffer if they need more.
func WriteLetters(ctx context.Context, r *store.Repository, w io.Writer, letters []*letter.Letter, limit int) (int, error) {
	var linked []letter.ID
	for _, l := range letters {
		if l.Link != nil {
			linked = append(linked, l.Link.ID)
		}
	}
	parents, err := r.IdentitiesOf(ctx, linked)
	if err != nil {
		return 0, err
	}
	var lines []byte
	for _, l := range letters {
		out := line{Letter: new(*l)}
		if out.CreatedAt = l.FirstStoredAt(); l.Link != nil {
			out.LinkedTo = parents[l.Link.ID]
		}
		encoded, err := out.encode()
		if err != nil {
			return 0, err
		}
		if lines = append(lines, encoded...); limit > 0 && len(lines) > limit {
			return 0, io.ErrShortBuffer
		}
	}
	return w.Write(lines)
}

// position is how far an export has come.
type position struct {
	Letters     int64  `json:"n"`
	Cursor      string `json:"c,omitempty"`
	InAudit     bool   `json:"a,omitempty"`
	AuditNumber int64  `json:"m,omitempty"`
}

// Export is one export, or one part of one. It holds a page at a time.
type Export struct {
	*Handler
	matcher *search.Matcher
	// isWhole means that it has the whole store, and so all that another needs to take its place.
	isWhole bool
	isFirst bool
	at      position

	out            io.Writer
	written, limit int
	deadline       time.Time
}

// NewExport checks the cursor, and records the export in the audit log. With a limit, the export ends
// with the cursor of its next part before it passes so many bytes.
func (h *Handler) NewExport(ctx context.Context, m *search.Matcher, cursor string, limit int, by string) (*Export, error) {
	e := &Export{Handler: h, matcher: m, isWhole: m.State == letter.AnyState && m.IsOnlyState(), isFirst: cursor == "", limit: limit}
	entry := &store.AuditEntry{At: letter.At(time.Now()), By: by, Action: "export", Detail: m.Describe()}
	if e.isWhole {
		e.matcher = &search.Matcher{}
		e.matcher.State = letter.AnyStateOrPurged
	}
	if e.isFirst {
		return e, h.Store.Write(ctx, func(w *store.Writes) { w.Audit(entry) })
	}
	if raw, err := base64.RawURLEncoding.DecodeString(cursor); err != nil || json.Unmarshal(raw, &e.at) != nil {
		return nil, store.ErrBadCursor
	}
	return e, nil
}

var errPartEnded = errors.New("the part is full")

// Write writes the export, oldest first.
func (e *Export) Write(ctx context.Context, out io.Writer) error {
	e.out, e.deadline = out, time.Now().Add(partTime)
	storeID, _, err := e.Store.Identify(ctx)
	if err == nil && e.isWhole && e.isFirst {
		first := &begin{Store: storeID}
		if first.Positions, err = e.Store.Positions(ctx); err == nil {
			err = e.writeLine(&line{Begin: first})
		}
	}
	if err == nil && !e.at.InAudit {
		err = e.writeLetters(ctx)
	}
	if err == nil && e.isWhole {
		if err = e.writeAudit(ctx); err == nil {
			err = e.writeLine(&line{End: &end{Store: storeID, Letters: e.at.Letters}})
		}
	}
	if errors.Is(err, errPartEnded) {
		raw, _ := json.Marshal(e.at) //nolint:errchkjson // Text and whole numbers.
		err = e.writeLine(&line{Next: base64.RawURLEncoding.EncodeToString(raw)})
	}
	return err
}

func (e *Export) writeLine(l *line) error {
	encoded, err := l.encode()
	if err == nil {
		_, err = e.out.Write(encoded)
	}
	e.written += len(encoded)
	return err
}

func (e *Export) writeLetters(ctx context.Context) error {
	query := store.Query{OldestFirst: true, Part: store.Whole, Limit: exportPage}
	if e.limit > 0 {
		query.Limit = partPage
	}
	for {
		query.Cursor = e.at.Cursor
		page, err := e.Search.Page(ctx, e.matcher, query, time.Now().Add(time.Second))
		if err != nil {
			return err
		}
		// The first letter of a part goes whatever its size, or the export would never get past it.
		room := 0
		if e.limit > 0 && (e.written > 0 || len(page.Letters) > 1) {
			room = max(1, e.limit-e.written)
		}
		n, err := WriteLetters(ctx, e.Store, e.out, page.Letters, room)
		switch isFull := errors.Is(err, io.ErrShortBuffer); {
		case isFull && e.written > 0:
			return errPartEnded
		case isFull:
			query.Limit = len(page.Letters) / 2
			continue
		case err != nil:
			return err
		}
		e.written, e.at.Letters, e.at.Cursor = e.written+n, e.at.Letters+int64(len(page.Letters)), page.Next
		if e.at.InAudit = page.Next == ""; e.at.InAudit {
			return nil
		}
		if e.limit > 0 && time.Now().After(e.deadline) {
			return errPartEnded
		}
	}
}

func (e *Export) writeAudit(ctx context.Context) error {
	// An entry has a reason of at most 2,000 characters, and is seldom near that.
	const entriesPerPage, roomPerPage = 32, 512 << 10
	for {
		if e.limit > 0 && e.written > 0 && e.written+roomPerPage > e.limit {
			return errPartEnded
		}
		page, err := e.Store.AuditLog(ctx, e.at.Cursor, entriesPerPage, true)
		for i := 0; err == nil && i < len(page.Entries); i++ {
			e.at.AuditNumber++
			err = e.writeLine(&line{Audit: &auditLine{e.at.AuditNumber, page.Entries[i]}})
		}
		if e.at.Cursor = page.Next; err != nil || page.Next == "" {
			return err
		}
	}
}
