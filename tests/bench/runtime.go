//go:build real

package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// function is a process behind Lambda's runtime API.
type function struct {
	*contender
	api             *httptest.Server
	events, answers chan []byte
	// startUp is from exec to its first request for an event.
	startUp time.Duration
}

func startFunction(c *contender, env []string, program string, args ...string) *function {
	f, asked := &function{contender: c, events: make(chan []byte), answers: make(chan []byte)}, make(chan time.Time, 1)
	f.api = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			answer := must(io.ReadAll(r.Body))
			if !strings.HasSuffix(r.URL.Path, "/response") {
				log.Fatalf("the function failed: %s", answer) //nolint:gosec // The benchmark's own.
			}
			w.WriteHeader(http.StatusAccepted)
			f.answers <- answer
			return
		}
		select {
		case asked <- time.Now():
		default:
		}
		select {
		case event := <-f.events:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", "id")
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(time.Minute).UnixMilli(), 10))
			_, _ = w.Write(event)
		case <-r.Context().Done():
		}
	}))
	c.process = exec.Command(program, args...) //nolint:gosec,noctx // stop ends it.
	c.process.Stderr = os.Stderr
	c.process.Env = append([]string{"AWS_LAMBDA_RUNTIME_API=" + f.api.Listener.Addr().String(), "REDRIVE_LOG_LEVEL=error"}, env...)
	start := time.Now()
	check(c.process.Start())
	f.startUp = (<-asked).Sub(start)
	return f
}

func (f *function) invoke(event []byte) (answer []byte) {
	f.events <- event
	return <-f.answers
}

func (f *function) stop() {
	f.contender.stop()
	f.api.Close()
}
