//go:build real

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
	"strconv"
	"syscall"
	"time"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

const patience = 10 * time.Minute

// contender is a process under measurement, with a store of its own.
type contender struct {
	url     string
	process *exec.Cmd
	redis   *servers.OwnRedis
	// emptyRedis is the memory that Redis started with.
	emptyRedis int64
	folder     string
	store      string
	// stored counts its letters.
	stored func() int64
	// keyed gives each request a key for the relay.
	keyed bool
	// functions are Lambda's, on the same store.
	functions map[string]*function
}

func (b *bench) newContender(withRedis bool) *contender {
	c := &contender{url: "http://" + must(servers.FreeAddress()), folder: must(os.MkdirTemp(b.folder, ""))}
	if withRedis {
		// A rewrite of the log would fall on whoever happened to be running.
		c.redis = must(servers.StartRedis(c.folder, "--auto-aof-rewrite-percentage", "0"))
		c.emptyRedis = c.redisBytes()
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
	return b.serve(c, location, flags...)
}

func (b *bench) serve(c *contender, location string, flags ...string) *contender {
	c.store, c.stored = location, func() int64 { return c.stats().Open }
	return c.start(b.redrive, append([]string{"serve", "--listen", c.address(), "--store", location, "--log-level", "error"}, flags...)...)
}

// stats is all zero until Redrive answers.
func (c *contender) stats() (stats struct{ Open, Replayed int64 }) {
	var body bytes.Buffer
	if c.try(http.MethodGet, "/v1/stats", nil, &body) == nil {
		check(json.Unmarshal(body.Bytes(), &stats))
	}
	return stats
}

func (b *bench) startBaseline(name string, args func(*contender) []string) *contender {
	c := b.newContender(true)
	c.stored = func() int64 { return must(c.redis.Client.ZCard(context.Background(), plainIndex).Result()) }
	return c.start(must(os.Executable()), append([]string{name}, args(c)...)...)
}

// The peak in a child's rusage would include this process's own.
func (c *contender) peakMiB() int64 {
	if c.process == nil {
		return 0
	}
	return int64(rig.PeakMiB(c.process.Process))
}

// restart leaves the memory of the work so far behind.
func (c *contender) restart() {
	c.end()
	c.start(c.process.Path, c.process.Args[1:]...).awaitListening()
}

// awaitStored lets intake finish, and then restarts.
func (c *contender) awaitStored(count int) {
	await(10*time.Millisecond, func() bool { return c.stored() == int64(count) })
	// Positions are saved twice a second, and a shutdown saves the rest.
	c.restart()
}

func (c *contender) end() {
	if c.process != nil {
		check(c.process.Process.Signal(syscall.SIGTERM))
		_ = c.process.Wait()
	}
}

// finish verifies the count, and measures what the contender used.
func (c *contender) finish(want int, perSecond float64) result {
	if got := c.stored(); got != int64(want) {
		log.Panicf("stored %d letters, not %d", got, want)
	}
	r := result{perSecond: perSecond, peakMiB: c.peakMiB()}
	if c.redis != nil {
		c.end()
		c.process = nil
		r.redisBytes = (c.redisBytes() - c.emptyRedis) / int64(want)
	}
	return r
}

// redisBytes leaves out the buffer of the log, which shrinks again.
func (c *contender) redisBytes() int64 {
	info := c.redis.Client.InfoMap(context.Background())
	return must(strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)) - must(strconv.ParseInt(info.Item("Memory", "mem_aof_buffer"), 10, 64))
}

func (c *contender) stop() {
	for _, f := range c.functions {
		f.stop()
	}
	c.end()
	if c.redis != nil {
		c.redis.Kill()
	}
	check(os.RemoveAll(c.folder))
}

func (c *contender) awaitListening() {
	await(time.Millisecond, func() bool { return c.try(http.MethodGet, "/healthz", nil, io.Discard) == nil })
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: patience}

func (c *contender) try(method, path string, body []byte, answer io.Writer) error {
	request := must(http.NewRequestWithContext(context.Background(), method, c.url+path, bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, path, must(io.ReadAll(response.Body)))
	}
	_, err = io.Copy(answer, response.Body)
	return err
}

func await(every time.Duration, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(every) {
		if time.Now().After(deadline) {
			log.Panic("waited too long")
		}
	}
}
