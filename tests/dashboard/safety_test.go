//go:build real

package dashboard_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/browser"
	"github.com/redrive/redrive/tests/rig"
)

func TestMarkupAndEscapesAppearAsText(t *testing.T) {
	const markup, shown = "<img src=x onerror=alert()><b>\x1b[31m\u202e", "<img src=x onerror=alert()><b>␛[31m⟨U+202E⟩"
	r := withoutKafka(t)
	l := r.Push(object{
		"origin": object{"topic": markup, "service": markup}, "failure": object{"message": markup, "stack": markup}, "key": object{"text": markup},
		"value": object{"text": markup}, "headers": []object{{"name": markup, "value": object{"text": markup}}},
	})
	r.Plan(object{"action": "drop", "select": object{"topic": markup}, "reason": markup})
	rig.Call[object](r.Client, http.StatusCreated, "POST /v1/mutes", object{"topic": markup, "for": "1h", "reason": markup})

	p := visit(t, r.URL)
	for _, screen := range []string{"", "groups/" + l.Group, "letters", "letters/1", "jobs", "jobs/1", "audit", "alerts"} {
		p.Open(r.URL + "/#/" + screen)
		assert.Contains(t, p.Text(), shown, screen)
		assert.Empty(t, textsOf(p, "main img, main b"), screen)
	}

	// The policy holds too: the browser would refuse markup and scripts even if the page tried.
	assert.Contains(t, browser.Eval[string](p, `(() => { try { document.body.innerHTML = "<b>"; return ""; } catch (e) { return e.message; } })()`), "TrustedHTML")
	assert.False(t, browser.Eval[bool](p, `fetch("http://127.0.0.1:1/").then(() => true, () => false)`))
	rig.Eventually(t, "the refusal of another host", func() bool {
		errors, _ := p.Seen()
		return strings.Contains(strings.Join(errors, ""), "connect-src")
	})
	p.Open(r.URL)
	p.Seen()
}

func TestALargeValueIsShownInPartAndSavedWhole(t *testing.T) {
	r := withoutKafka(t)
	values := map[string]string{"1": "[" + strings.Repeat(`{"n":1.10},`, 1<<20) + "0]", "2": strings.Repeat("x", 10<<20), "3": strings.Repeat("[", 10<<20)}
	for _, id := range []string{"1", "2", "3"} {
		r.Push(failed("large", values[id]))
	}
	p, folder := visit(t, r.URL), t.TempDir()
	p.DownloadTo(folder)
	for id, value := range values {
		p.Open(r.URL + "/#/letters/" + id)
		for _, mode := range textsOf(p, ".tabs button") {
			p.Click(mode)
			p.AwaitText("The first 16.0 KiB")
			// What freezes a page is laying out all of it.
			assert.Less(t, len(p.Text()), 200_000, mode)
			assert.Less(t, browser.Eval[int](p, `document.querySelectorAll("*").length`), 10_000, mode)
		}
		p.Click("Download")
		rig.Eventually(t, "the download", func() bool {
			files, _ := filepath.Glob(filepath.Join(folder, "letter-"+id+".[jt][sx][ot]*"))
			if len(files) == 0 {
				return false
			}
			saved, _ := os.ReadFile(files[0])
			return string(saved) == value
		})
	}
}

func TestBytesAreShownForWhatTheyAre(t *testing.T) {
	r := withoutKafka(t)
	r.Push(object{"key": object{"base64": "/wA="}, "value": object{"base64": "AAAAAMgGb2sh"}, "headers": []object{
		{"name": "a", "value": object{"text": "1"}},
		{"name": "kafka_dlt-original-partition", "value": object{"text": "1234"}},
		{"name": "a", "value": nil},
		{"name": "b", "value": object{"text": ""}},
		{"name": "c", "value": object{"text": "1234"}},
	}})
	r.Push(object{"key": object{"base64": "/gA="}, "value": nil})
	r.Push(failed("copied", `{"n": 1.10}`))
	p := visit(t, r.URL)
	p.DownloadTo(t.TempDir())
	p.Open(r.URL + "/#/letters/1")
	assert.Equal(t, []string{"1", "825373492 0x31323334", "null", `""`, "1234"}, textsOf(p, ".headers td"))
	assert.Contains(t, p.Text(), "00000000  00 00 00 00 c8 06 6f 6b 21")
	assert.Contains(t, p.Text(), "schema 200")

	// A key that is not text survives the address, the form and a job.
	p.Click("0xff00")
	p.AwaitText("Filters (1)")
	p.Fill("q", "ok!")
	p.Press(kb.Enter)
	p.AwaitText("Searched 1 letter")
	p.Click("Drop all")
	p.Click("Preview")
	p.AwaitText("1 letter to drop")

	p.Open(r.URL + "/#/letters/2")
	assert.Contains(t, p.Text(), "a tombstone")
	p.Open(r.URL + "/#/letters/3")
	p.Click("Copy")
	p.AwaitText("Copied.")
	require.Equal(t, `{"n": 1.10}`, browser.Eval[string](p, "navigator.clipboard.readText()"))
}

func TestAMistypedFilterSelectsNothing(t *testing.T) {
	r := withoutKafka(t)
	r.Push(failed("one", "1"))
	p := visit(t, r.URL)
	for query, words := range map[string]string{"tpoic=orders": "tpoic", "topic=": "empty", "where=a>": "column 3"} {
		p.Open(r.URL + "/#/letters?" + query)
		assert.Contains(t, textsOf(p, ".notice")[0], words)
		assert.NotContains(t, p.Text(), "Drop all")
		expectRefusal(t, p, "422")
	}
}
