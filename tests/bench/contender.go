package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/redrive/redrive/tests/servers"
)

const patience = 10 * time.Minute

// contender is a process under measurement, with a store of its own.
type contender struct {
	url     string
	process *exec.Cmd
	redis   *servers.OwnRedis
	folder  string
	// stored counts its letters.
	stored func() int64
}

func (b *bench) newContender(withRedis bool) *contender {
	c := &contender{url: "http://" + must(servers.FreeAddress()), folder: must(os.MkdirTemp(b.folder, ""))}
	if withRedis {
		// A rewrite of the log would fall on whoever happened to be running.
		c.redis = must(servers.StartRedis(c.folder, "--auto-aof-rewrite-percentage", "0"))
	}
	return c
}

func (c *contender) address() string { return c.url[len("http://"):] }

func (c *contender) start(program string, args ...string) *contender {
	c.process = exec.Command(program, args...) //nolint:gosec,noctx // stop ends it.
	c.process.Stderr = os.Stderr
	check(c.process.Start())
	return c
}

// startRedrive takes "redis" or "sqlite".
func (b *bench) startRedrive(store string, flags ...string) *contender {
	c := b.newContender(store == "redis")
	location := "sqlite://" + c.folder + "/redrive.db"
	if c.redis != nil {
		location = "redis://" + c.redis.Address
	}
	c.stored = func() int64 {
		var stats struct{ Open int64 }
		if body, err := c.try(http.MethodGet, "/v1/stats", nil); err == nil {
			check(json.Unmarshal(body, &stats))
		}
		return stats.Open
	}
	return c.start(b.redrive, append([]string{"serve", "--listen", c.address(), "--store", location, "--log-level", "warn"}, flags...)...)
}

func (b *bench) startBaseline(name string, args func(*contender) []string) *contender {
	c := b.newContender(true)
	c.stored = func() int64 { return must(c.redis.Client.ZCard(context.Background(), plainIndex).Result()) }
	return c.start(must(os.Executable()), append([]string{name}, args(c)...)...)
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// finish verifies the count, and measures what the contender used.
func (c *contender) finish(want int, perSecond float64) result {
	if got := c.stored(); got != int64(want) {
		log.Panicf("stored %d letters, not %d", got, want)
	}
	r := result{perSecond: perSecond}
	// The peak in a child's rusage would include this process's own. Only Linux has this file.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.process.Process.Pid))
	if match := peakMemory.FindSubmatch(status); match != nil {
		r.peakMiB = must(strconv.ParseInt(string(match[1]), 10, 64)) >> 10
	}
	if c.redis != nil {
		r.redisBytes = must(strconv.ParseInt(c.redis.Client.InfoMap(context.Background()).Item("Memory", "used_memory"), 10, 64)) / int64(want)
	}
	return r
}

func (c *contender) stop() {
	check(c.process.Process.Signal(syscall.SIGTERM))
	_ = c.process.Wait()
	if c.redis != nil {
		c.redis.Kill()
	}
	check(os.RemoveAll(c.folder))
}

func (c *contender) awaitListening() {
	await(time.Millisecond, func() bool {
		_, err := c.try(http.MethodGet, "/healthz", nil)
		return err == nil
	})
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: time.Minute}

func (c *contender) try(method, path string, body []byte) ([]byte, error) {
	request := must(http.NewRequestWithContext(context.Background(), method, c.url+path, bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return answer, err
}

func await(every time.Duration, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(every) {
		if time.Now().After(deadline) {
			log.Panic("waited too long")
		}
	}
}
