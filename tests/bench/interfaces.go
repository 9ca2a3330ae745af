//go:build real

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/browser"
	"github.com/redrive/redrive/tests/workload"
)

func (b *bench) command(c *contender, args ...string) *exec.Cmd {
	command := exec.Command(b.redrive, args...) //nolint:gosec,noctx // It ends by itself.
	command.Env = append(os.Environ(), "REDRIVE_SERVER="+c.url)
	return command
}

// timeOne times a command from its start to its exit, a screen from its address to its first full drawing, or a request.
func (b *bench) timeOne(c *contender, request string) time.Duration {
	parts := append(strings.SplitN(request, " ", 3), "")
	if strings.HasPrefix(request, "/#/") {
		return b.timeScreen(c.url + request)
	}
	if name, isLambda := strings.CutPrefix(parts[0], "lambda:"); isLambda {
		target, body, _ := strings.Cut(parts[2], " ")
		return b.callFunction(c, name, parts[1], target, body)
	}
	start := time.Now()
	if parts[0] == "redrive" {
		check(b.command(c, strings.Fields(request)[1:]...).Run())
	} else {
		check(c.try(parts[0], parts[1], []byte(parts[2]), io.Discard))
	}
	return time.Since(start)
}

func (b *bench) timeScreen(url string) time.Duration {
	if b.page == nil {
		b.page = browser.Start(check)
	}
	b.page.Open(url)
	took := browser.Eval[float64](b.page, "new Promise((drawn) => requestAnimationFrame(() => setTimeout(() => drawn(performance.now()))))")
	// A screen that failed to load would be quick.
	b.page.Await(`!document.querySelector("main [role=alert]")`)
	return time.Duration(took * float64(time.Millisecond))
}

func (b *bench) closeBrowser() {
	if b.page != nil {
		b.page.Close()
		b.page = nil
	}
}

func (b *bench) largeValue() {
	const longestTask = `new Promise((done) => {
		new PerformanceObserver((list) => done(Math.max(...list.getEntries().map((task) => task.duration)))).observe({type: "longtask", buffered: true});
		setTimeout(() => done(0), 200);
	})`
	t := newTable("The screen of a letter with a 10 MB value", "Value", "Until it is drawn", "Longest time without input, if over 50 ms")
	c := b.startRedrive("redis")
	defer c.stop()
	defer b.closeBrowser()
	c.awaitListening()
	b.timeScreen(c.url)
	order := workload.Order(1, 10_000_000)
	for _, value := range []struct {
		name  string
		bytes map[string]any
	}{{"JSON", map[string]any{"text": string(order)}}, {"binary", map[string]any{"base64": append(order, 0xff)}}} {
		l := call[api.Letter](c, http.MethodPost, "/v1/letters", string(must(json.Marshal(map[string]any{"value": value.bytes}))))
		took := b.timeScreen(c.url + "/#/letters/" + string(must(json.Marshal(l.ID))))
		t.row(value.name, took, time.Duration(browser.Eval[float64](b.page, longestTask))*time.Millisecond)
	}
	check(t.Flush())
}
