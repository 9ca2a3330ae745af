// Package browser drives headless Chromium for the tests and the benchmark.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const patience = 30 * time.Second

// Page is one tab in a browser of its own. It gives every error to Fail.
type Page struct {
	Fail func(error)

	ctx   context.Context //nolint:containedctx // It is how chromedp names a tab.
	Close func()

	mu               sync.Mutex
	errors, requests []string
}

// Start starts the program "chromium". It resolves no name, so that it reaches loopback alone.
func Start(fail func(error)) *Page {
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	ctx, cancel := chromedp.NewContext(allocator)
	p := &Page{Fail: fail, ctx: ctx, Close: func() { cancel(); release() }}
	p.check(chromedp.Do(ctx), "start chromium")
	console, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	go func() {
		for message, err := range console {
			if err == nil && slices.Contains([]chromedp.ConsoleType{"error", "warning", chromedp.ConsoleException}, message.Type) {
				p.note(&p.errors, message.Text+" "+message.URL)
			}
		}
	}()
	go func() {
		for event, err := range requests {
			if err == nil {
				p.note(&p.requests, event.Request.URL)
			}
		}
	}()
	return p
}

func (p *Page) note(list *[]string, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, text)
}

// Seen returns the console's errors and the URLs that were asked for, since it was last called.
func (p *Page) Seen() (errors, requests []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	errors, requests, p.errors, p.requests = p.errors, p.requests, nil, nil
	return errors, requests
}

func (p *Page) check(err error, what string) {
	if err != nil {
		ctx, cancel := context.WithTimeout(p.ctx, time.Second)
		defer cancel()
		text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText.slice(0, 3000)"))
		errors, _ := p.Seen()
		p.Fail(fmt.Errorf("%s: %w\nthe console has %q, and the page:\n%s", what, err, errors, text))
	}
}

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	p.check(err, what)
	return result
}

// Quote makes a string of JavaScript.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) //nolint:errchkjson // It is text.
	return string(quoted)
}

// Eval returns the value of an expression, once it has one.
func Eval[T any](p *Page, expression string) T {
	return run(p, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Open loads a URL anew, and waits until its screen is there.
func (p *Page) Open(url string) {
	run(p, "leave", chromedp.Navigate("about:blank"))
	run(p, "open "+url, chromedp.Navigate(url))
	p.Await(`document.querySelector("main[aria-busy=false]")`)
}

// Await waits until an expression is truthy. The page may be replaced meanwhile.
func (p *Page) Await(expression string) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	for {
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds || ctx.Err() != nil {
			p.check(err, "wait for "+expression)
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// Text is all that can be read.
func (p *Page) Text() string { return Eval[string](p, "document.body.innerText") }

// AwaitText waits until the words can be read.
func (p *Page) AwaitText(words string) {
	p.Await("document.body.innerText.includes(" + Quote(words) + ")")
}

const front = `(document.querySelector("dialog[open]") ?? document)`

// Click clicks, with the mouse, the first control in front whose text starts with the words.
func (p *Page) Click(words string) {
	p.ClickOn(`[...` + front + `.querySelectorAll("a, button:enabled, summary, label")].find((e) => e.innerText.startsWith(` + Quote(words) + `) && e.checkVisibility({visibilityProperty: true}))`)
}

// ClickOn clicks the element that an expression gives.
func (p *Page) ClickOn(element string) {
	p.Await(element)
	at := Eval[[2]float64](p, `((e) => { e.scrollIntoView({block: "center"}); const r = e.getClientRects()[0]; return [r.x + Math.min(r.width / 2, 20), r.y + r.height / 2]; })(`+element+`)`)
	run(p, "click", chromedp.MouseClickXY(at[0], at[1]))
}

// Fill types over a field's text.
func (p *Page) Fill(name, text string) {
	field := `(document.querySelector("dialog[open]") ?? document.querySelector("main")).querySelector(` + Quote("[name="+name+"]") + `)`
	p.Await(field + "?.checkVisibility()")
	Eval[bool](p, "("+field+".focus(), "+field+".select(), true)")
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	p.check(err, "type")
}

// Press presses keys, in turn.
func (p *Page) Press(keys string) {
	for _, key := range keys {
		// As on a keyboard, the text goes with the press, so that a page can keep it from being typed.
		events := kb.Encode(key)
		for _, event := range []*input.DispatchKeyEventParams{events[0], events[len(events)-1]} {
			event.Text = kb.Keys[key].Text
			_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event)
			p.check(err, "press "+keys)
		}
	}
}

// Upload chooses a file in the dialog.
func (p *Page) Upload(path string) {
	run(p, "upload", chromedp.SetUploadFiles(chromedp.CSS("dialog input[type=file]"), []string{path}))
}

// DownloadTo also lets the page use the clipboard.
func (p *Page) DownloadTo(folder string) {
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder})
	p.check(err, "allow downloads")
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		_, err = chromedp.CallBrowser(p.ctx, browser.SetPermission, browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: name}, Setting: browser.PermissionSettingGranted})
		p.check(err, "allow the clipboard")
	}
}

// Emulate sets the window's size, and the system's theme.
func (p *Page) Emulate(width, height int64, theme string) {
	run(p, "resize", chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
	p.check(err, "set the theme")
}

// Screenshot is a PNG of the window.
func (p *Page) Screenshot() []byte { return run(p, "take a screenshot", chromedp.CaptureScreenshot()) }
