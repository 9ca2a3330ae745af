package client

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/internal/wire"
	"github.com/redrive/redrive/openapi"
)

const jsonLinesType = "application/x-ndjson"

type importCommand struct {
	Files  []string `arg:"" name:"file" help:"Exports, archives that end in .gz, or - for standard input."`
	Why    `embed:""`
	Remote `embed:""`

	total openapi.Imported
}

func (*importCommand) Help() string {
	return `It needs the role admin. Letters that the store has already stay as they are. Examples:

	redrive import everything.jsonl
	redrive import archive/2027-01-*.jsonl.gz`
}

func (c *importCommand) Run(ctx context.Context, s *session) error {
	about, err := read[openapi.Session](s.GetSession(ctx))
	if err != nil {
		return err
	}
	meter := &meter{progress: s.Err.Progress()}
	defer meter.progress.End()
	for _, path := range c.Files {
		if info, err := os.Stat(path); err == nil {
			meter.total += info.Size()
		} else if path != standardInput {
			return exitError{err, ExitUsage}
		}
	}
	for _, path := range c.Files {
		if err := c.importFile(ctx, s, path, meter, int(val(about.MaxBodyBytes))); err != nil {
			return fmt.Errorf("%s: %w\nSome letters may be stored by now. Importing the same files again is safe", path, err)
		}
	}
	meter.progress.End()
	return s.present(c.total, func() {
		s.Out.Line("Imported ", letters(c.total.Imported), after("; already there: ", opt(c.total.Known)), after("; given new ids: ", opt(c.total.Renumbered)), ".")
		if c.total.Adopted {
			s.Out.Line("The store was empty, and took over the positions and the audit log.")
		}
	})
}

func (c *importCommand) importFile(ctx context.Context, s *session, path string, meter *meter, partBytes int) error {
	file, err := s.open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content := io.TeeReader(file, meter)
	if strings.HasSuffix(path, ".gz") {
		if content, err = gzip.NewReader(content); err != nil {
			return exitError{err, ExitUsage}
		}
	}
	if partBytes == 0 {
		watched := &watchedReader{Reader: content}
		if err = c.send(ctx, s, watched, 1); watched.err != nil {
			// The server is not at fault.
			return exitError{watched.err, ExitUsage}
		}
		return err
	}
	var part bytes.Buffer
	lines, first := wire.Lines(asText(content), mostLineBytes), int64(1)
	for number := first; lines.Scan(); number++ {
		if part.Len() > 0 && part.Len()+len(lines.Bytes()) >= partBytes {
			if err := c.send(ctx, s, bytes.NewReader(part.Bytes()), first); err != nil {
				return err
			}
			part, first = bytes.Buffer{}, number
		}
		part.Write(lines.Bytes())
		part.WriteByte('\n')
	}
	if lines.Err() != nil {
		return exitError{lines.Err(), ExitUsage}
	}
	return c.send(ctx, s, &part, first)
}

func (c *importCommand) send(ctx context.Context, s *session, lines io.Reader, first int64) error {
	report, err := read[openapi.Imported](s.ImportLettersWithBody(ctx, &openapi.ImportLettersParams{Reason: c.Reason, FirstLine: &first}, jsonLinesType, lines))
	c.total = openapi.Imported{
		Imported: c.total.Imported + report.Imported, Known: c.total.Known + report.Known,
		Renumbered: c.total.Renumbered + report.Renumbered, Adopted: c.total.Adopted || report.Adopted,
	}
	return err
}

// watchedReader remembers why a file could not be read, which net/http would report as a failed request.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(into []byte) (int, error) {
	n, err := w.Reader.Read(into)
	if err != nil && err != io.EOF { //nolint:errorlint // Read returns it bare.
		w.err = err
	}
	return n, err
}

// meter shows how much of the files has been read.
type meter struct {
	progress    *terminal.Progress
	read, total int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.read += int64(len(p))
	m.progress.Show(m.read, m.total, humanize.IBytes(uint64(m.read)), "") //nolint:gosec // Not negative.
	return len(p), nil
}
