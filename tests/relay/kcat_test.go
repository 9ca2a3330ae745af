package relay_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
)

func (s *site) kcat(input string, args ...string) []byte {
	command := exec.CommandContext(s.t.Context(), "kcat", append([]string{"-q", "-b", s.Address}, args...)...)
	command.Stdin, command.Stderr = strings.NewReader(input), s.t.Output()
	output, err := command.Output()
	require.NoError(s.t, err)
	return output
}

// writeWithKcat takes records of one partition, with the same headers. An empty key is none.
func (s *site) writeWithKcat(topic string, records ...record) {
	args := []string{"-P", "-Z", "-K", "|", "-X", "enable.idempotence=true", "-t", topic, "-p", strconv.Itoa(int(records[0].Partition))}
	for _, h := range records[0].Headers {
		args = append(args, "-H", h)
	}
	var lines strings.Builder
	for _, r := range records {
		lines.WriteString(r.Key + "|" + r.Value + "\n")
	}
	s.kcat(lines.String(), args...)
}

func (s *site) readWithKcat(topic string) (records []record) {
	for line := range bytes.Lines(s.kcat("", "-C", "-e", "-J", "-X", "fetch.wait.max.ms=10", "-t", topic)) {
		var read struct {
			Partition    int32
			Key, Payload string
			Headers      []string
		}
		require.NoError(s.t, json.Unmarshal(line, &read))
		r := record{Partition: read.Partition, Key: read.Key, Value: read.Payload}
		for pair := range slices.Chunk(read.Headers, 2) {
			r.Headers = append(r.Headers, pair[0]+"="+pair[1])
		}
		records = append(records, r)
	}
	return records
}
