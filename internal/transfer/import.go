package transfer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/wire"
)

const (
	// maxLineBytes allows for the largest push with an edit as large.
	maxLineBytes = 128 << 20

	importBatch      = 2048
	importBatchBytes = 8 << 20
)

// ErrBadLine means that an import stopped at a line, and stored nothing from there on.
var ErrBadLine = errors.New("the import stopped")

// Report says what an import did.
type Report struct {
	// Known letters were in the store already, and stay as they are there.
	Imported, Known int64
	// Renumbered counts the imported letters that got another id.
	Renumbered int64
	// Adopted means that the store took over the positions and the audit log of the exported one.
	Adopted bool
}

type importer struct {
	*Handler
	Report

	letters []*letter.Letter
	bytes   int
	// waiting has the identities of those letters.
	waiting map[letter.Identity]bool
	audit   []*auditLine
}

// Import stores the letters of an export, as far as its first bad line. Importing them again changes nothing.
// Errors count lines from firstLine, since the file may be a part of a larger one.
func (h *Handler) Import(ctx context.Context, file io.Reader, firstLine int, by, reason string) (Report, error) {
	im := &importer{Handler: h, waiting: map[letter.Identity]bool{}}
	err := im.read(ctx, file, firstLine)
	if err == nil || errors.Is(err, ErrBadLine) {
		if flushErr := im.flush(ctx); flushErr != nil {
			err = flushErr
		} else if err != nil {
			err = fmt.Errorf("%w; what came before it is stored (letters: %d), and importing that again is safe", err, im.Imported+im.Known)
		}
	}
	if im.Imported > 0 || im.Adopted {
		entry := &store.AuditEntry{At: letter.At(time.Now()), By: by, Reason: reason, Action: "import", Count: im.Imported}
		err = errors.Join(err, h.Store.Write(context.WithoutCancel(ctx), func(w *store.Writes) { w.Audit(entry) }))
	}
	return im.Report, err
}

func (im *importer) read(ctx context.Context, file io.Reader, number int) error {
	lines := wire.Lines(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxLineBytes)
	for ; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		l, err := decodeLine(lines.Bytes())
		if err != nil {
			return fmt.Errorf("%w at line %d: %w", ErrBadLine, number, err)
		}
		if err := im.take(ctx, l); err != nil {
			return err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%w at line %d: it is longer than %d bytes", ErrBadLine, number, maxLineBytes)
	case err != nil:
		return fmt.Errorf("%w at line %d: %w", ErrBadLine, number, err)
	default:
		return nil
	}
}

func (im *importer) take(ctx context.Context, l *line) (err error) {
	switch {
	case l.Letter != nil:
		err = im.takeLetter(ctx, l)
	case l.Audit != nil:
		im.audit = append(im.audit, l.Audit)
	case l.Begin != nil:
		if err = im.flush(ctx); err == nil {
			err = im.beginAdoption(ctx, l.Begin)
		}
	case l.End != nil:
		if err = im.flush(ctx); err == nil {
			err = im.endAdoption(ctx, l.End)
		}
	}
	if err == nil && (len(im.letters)+len(im.audit) >= importBatch || im.bytes >= importBatchBytes) {
		err = im.flush(ctx)
	}
	return err
}

func (im *importer) takeLetter(ctx context.Context, l *line) error {
	if l.Link != nil {
		if err := im.relink(ctx, l); err != nil {
			return err
		}
	}
	for _, identity := range l.Identities() {
		im.waiting[identity] = true
	}
	im.letters, im.bytes = append(im.letters, l.Letter), im.bytes+l.Size
	return nil
}

// relink points a link at its letter in this store, or at none. The attempts stay either way.
func (im *importer) relink(ctx context.Context, l *line) error {
	if l.Link.ID = 0; l.LinkedTo == nil {
		return nil
	}
	if im.waiting[*l.LinkedTo] {
		if err := im.flush(ctx); err != nil {
			return err
		}
	}
	found, err := im.Store.Find(ctx, []letter.Identity{*l.LinkedTo})
	l.Link.ID = found[*l.LinkedTo]
	return err
}

func (im *importer) flush(ctx context.Context) error {
	letters := im.letters
	im.letters, im.bytes = nil, 0
	clear(im.waiting)
	former := letter.IDs(letters)
	isNew, err := im.Store.Import(ctx, letters)
	if err != nil {
		return err
	}
	for i, l := range letters {
		if !isNew[i] {
			im.Known++
		} else if im.Imported++; l.ID != former[i] {
			im.Renumbered++
		}
	}
	return im.adoptAudit(ctx)
}
