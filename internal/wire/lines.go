package wire

import (
	"bufio"
	"bytes"
	"io"
)

// Lines reads JSON Lines. Unlike a plain scanner it does not search a long line again after each read,
// and does not give the start of a line that a failed read cut off.
func Lines(file io.Reader, maxLineBytes int) *bufio.Scanner {
	lines, searched := bufio.NewScanner(file), 0
	lines.Buffer(make([]byte, 0, 1<<20), maxLineBytes)
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if bytes.IndexByte(data[searched:], '\n') < 0 && (!atEnd || lines.Err() != nil) {
			searched = len(data)
			return 0, nil, lines.Err()
		}
		searched = 0
		return bufio.ScanLines(data, atEnd)
	})
	return lines
}
