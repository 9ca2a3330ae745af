package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/internal/wire"
	"github.com/redrive/redrive/openapi"
)

// An export's lines have no limit of their own, and this is far above what an import takes.
const mostLineBytes = 1 << 30

type export struct {
	Output    string `short:"o" type:"path" placeholder:"FILE" help:"Write to this file, which appears only once it is whole. It must not exist."`
	Selection `embed:""`
	Remote    `embed:""`
}

func (*export) Help() string {
	return `With --state all and no other filter, it has the whole store. Examples:

	redrive export --state all -o everything.jsonl
	redrive export --group 9f2c41d07be35a18 | jq .id`
}

func (c *export) Run(ctx context.Context, s *session) error {
	if c.Output == "" || c.Output == standardInput {
		_, err := c.download(ctx, s, s.Out.Writer, s.Out.IsTerminal())
		return err
	}
	if _, err := os.Lstat(c.Output); err == nil {
		return misuse(c.Output + " exists, and may be the only copy of some letters; name another file")
	}
	file, err := os.CreateTemp(filepath.Dir(c.Output), filepath.Base(c.Output)+".*.part")
	if err != nil {
		return exitError{err, ExitUsage}
	}
	defer os.Remove(file.Name())
	count, err := c.download(ctx, s, file, false)
	// Someone may purge these letters as soon as this returns.
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), c.Output)
	}
	if err != nil {
		return err
	}
	return s.present(map[string]any{"letters": count, "file": c.Output}, func() { s.Out.Line("Wrote ", letters(count), " to ", c.Output, ".") })
}

func (c *export) download(ctx context.Context, s *session, to io.Writer, toTerminal bool) (count int64, err error) {
	query := as[openapi.ExportLettersParams](c.query(nil, nil))
	query.Key = c.Key
	out, size := bufio.NewWriterSize(to, 1<<20), uint64(0)
	progress := s.Err.Progress()
	defer progress.End()
	write := func(line []byte) error {
		if toTerminal {
			line = []byte(terminal.EscapeJSON(string(line)))
		} else if size += uint64(len(line)); count%1000 == 0 {
			progress.Show(0, 0, letters(count)+", "+humanize.IBytes(size), "")
		}
		if bytes.HasPrefix(afterVersion(line), []byte(`"id"`)) {
			count++
		}
		_, _ = out.Write(line)
		return out.WriteByte('\n')
	}
	for isFirst := true; err == nil && (isFirst || query.Cursor != nil); isFirst = false {
		query.Cursor, err = s.exportPart(ctx, query, write)
	}
	return count, errors.Join(err, out.Flush())
}

// afterVersion starts with the member that tells a line's kind.
func afterVersion(line []byte) []byte {
	_, rest, _ := bytes.Cut(line, []byte(","))
	return rest
}

// exportPart returns the cursor of the next part, if there is one.
func (s *session) exportPart(ctx context.Context, query *openapi.ExportLettersParams, write func([]byte) error) (next *string, err error) {
	response, err := s.ExportLetters(ctx, query)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if kind := response.Header.Get("Content-Type"); kind != jsonLinesType {
		return nil, fmt.Errorf("%s answered with %s, and not as Redrive does; check --server", response.Request.URL.Host, kind)
	}
	lines := wire.Lines(response.Body, mostLineBytes)
	for err == nil && lines.Scan() {
		if !bytes.HasPrefix(afterVersion(lines.Bytes()), []byte(`"next"`)) {
			err = write(lines.Bytes())
			continue
		}
		var end struct{ Next *string }
		err = json.Unmarshal(lines.Bytes(), &end)
		next = end.Next
	}
	if lines.Err() != nil {
		return nil, exitError{fmt.Errorf("the export broke off, and is not whole: %w", lines.Err()), ExitUnavailable}
	}
	return next, err
}
