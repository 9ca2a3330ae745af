//go:build real

package dashboard_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/browser"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestTheOverviewUpdatesWithoutMoving(t *testing.T) {
	r := withoutKafka(t)
	p := visit(t, r.URL)
	p.Open(r.URL)
	assert.Contains(t, p.Text(), "redrive serve --kafka")

	for _, message := range []string{"apples", "apples", "pears"} {
		r.Push(failed(message, "{}"))
	}
	p.Await(`document.querySelectorAll(".count").length > 0`)
	p.Open(r.URL)
	const leads, places = "[aria-label='What broke'] .lead", `[...document.querySelectorAll(".count")].map((e) => e.getBoundingClientRect().y)`
	before := browser.Eval[[]float64](p, places)
	p.Press("jj")
	browser.Eval[bool](p, "(getSelection().selectAllChildren(document.activeElement), true)")

	for _, message := range []string{"pears", "pears", "plums"} {
		r.Push(failed(message, "{}"))
	}
	p.Await(`document.querySelectorAll(".count")[1].innerText === "3"`)
	assert.Equal(t, []string{"apples", "pears"}, textsOf(p, leads))
	assert.Equal(t, before, browser.Eval[[]float64](p, places))
	assert.Equal(t, []string{"pears", "pears"}, browser.Eval[[]string](p, "[document.activeElement.innerText, String(getSelection())]"))

	rig.Eventually(t, "the new order", func() bool {
		p.Press(".")
		return assert.ObjectsAreEqual([]string{"pears", "apples", "plums"}, textsOf(p, leads))
	})

	r.Stop()
	p.AwaitText("Not up to date")
	assert.Contains(t, p.Text(), "plums")
	p.Click("Jobs")
	p.AwaitText("Try again")
	expectRefusal(t, p, "ERR_CONNECTION")
	p.Close()
	p.Seen()
}

func TestAnAlertOpensItsViewAndIsAnswered(t *testing.T) {
	config := service.Config{Store: servers.Redis(t)}
	config.Alerts.Every = time.Second
	r := rig.Start(t, config)
	l := r.Push(failed("apples", "{}"))
	p := visit(t, r.URL)
	p.Open(r.URL + "/#/alerts")
	p.Click("Acknowledge")
	p.AwaitText("acknowledged by local")
	p.Click("A new kind of failure")
	p.AwaitText("group " + l.Group)
	p.AwaitText("Replays that held")
	p.Press("m")
	p.Fill("for", "8h")
	p.Click("Mute")
	p.Click("its mute ends in 7 h")
	p.Click("Unmute")
	p.AwaitText("Nothing is muted")
}

func TestLettersArePushedExportedPurgedAndImported(t *testing.T) {
	r := withoutKafka(t)
	p, folder := visit(t, r.URL), t.TempDir()
	p.DownloadTo(folder)
	p.Open(r.URL + "/#/letters")
	p.Click("Push…")
	p.Fill("topic", "orders")
	p.Fill("value", "by hand")
	p.Fill("headers", "a=b=c")
	p.Click("Push")
	p.AwaitText("b=c")
	r.Act("drop", 1, nil)

	p.Open(r.URL + "/#/letters?state=dropped")
	p.Click("Export…")
	p.Click("Export")
	file := filepath.Join(folder, "letters.jsonl")
	rig.Eventually(t, "the export", func() bool {
		_, err := os.Stat(file)
		return err == nil
	})
	p.Click("Purge all")
	p.Click("Preview")
	p.Click("Purge 1 letter…")
	p.Click("Purge 1 letter")
	p.AwaitText("Done.")
	assert.EqualValues(t, 1, r.Stats().Purged)

	p.Open(r.URL + "/#/letters?state=dropped")
	p.Click("Import…")
	p.Upload(file)
	p.Click("Import")
	p.AwaitText("Imported 1 letter")
	p.AwaitText("by hand")
}

func TestKeysActOnTheTickedRowsThatAreStillShown(t *testing.T) {
	r := withoutKafka(t)
	group := ""
	for range 3 {
		group = r.Push(failed("apples", "{}")).Group
	}
	p := visit(t, r.URL)
	p.Open(r.URL + "/#/groups/" + group)
	p.Press("jxjx")
	r.Act("drop", 3, nil)
	p.Click("Show changes")
	p.Press("d")
	p.AwaitText("Drop 1 letter")
	p.Click("Preview")
	p.AwaitText("Such as #2")
}
