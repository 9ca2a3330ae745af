package client

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/redrive/redrive/openapi"
)

const (
	standardInput = "-"
	// The API takes no larger body.
	mostInputBytes = 32 << 20
)

// id names a letter or a job. It may be written as the lists show it, after a #.
type id int64

func (i *id) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(strings.TrimPrefix(string(text), "#"), 10, 53)
	if *i = id(n); err != nil { //nolint:gosec // 53 bits.
		return fmt.Errorf("%.40q is not an id, which is a whole number", text)
	}
	return nil
}

func (s *session) open(path string) (io.ReadCloser, error) {
	if path == standardInput {
		s.hasReadInput = true
		return io.NopCloser(s.In), nil
	}
	return os.Open(path) //nolint:gosec // The user names the file.
}

// asText reads a file as an editor or PowerShell saved it.
func asText(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

func asBytes(file io.Reader) io.Reader { return file }

func (s *session) readFile(path string, decode func(io.Reader) io.Reader) ([]byte, error) {
	file, err := s.open(path)
	if err != nil {
		return nil, exitError{err, ExitUsage}
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(decode(file), mostInputBytes+1))
	if len(content) > mostInputBytes {
		err = errors.New("it has more than the 32 MiB that Redrive takes")
	}
	if err != nil {
		return nil, exitError{fmt.Errorf("%s: %w", path, err), ExitUsage}
	}
	return content, nil
}

func headersOf(pairs []string) (*[]openapi.Header, error) {
	if len(pairs) == 0 {
		return nil, nil //nolint:nilnil // They are left out.
	}
	headers := make([]openapi.Header, len(pairs))
	for i, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, misuse(fmt.Sprintf("a header is NAME=VALUE, and %.40q is not", pair))
		}
		headers[i] = openapi.Header{Name: name, Value: encoded([]byte(value))}
	}
	return &headers, nil
}
