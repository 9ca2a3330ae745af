//go:build real

package dashboard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/browser"
	"github.com/redrive/redrive/tests/rig"
)

func TestAnIncidentInTheDemo(t *testing.T) {
	demo := rig.ServeDemo(t)
	p := visit(t, demo.URL)
	p.Open(demo.URL)
	p.ClickOn(`document.querySelector("[aria-label='What broke'] .lead")`)
	p.AwaitText("Replays that held")
	guests := demo.Groups("")[0]
	assert.Equal(t, []string{guests.Title}, textsOf(p, "h1"))
	assert.Contains(t, textsOf(p, ".trace .own")[0], "demo.(*shop).bill")
	assert.NotContains(t, p.Text(), "runtime.gopanic")

	p.Press("j" + kb.Enter)
	p.AwaitText(`"customer": null`)
	assert.Regexp(t, `kafka_dlt-original-offset\s+\d+ 0x0{8}`, p.Text())
	p.ClickOn(`document.querySelector("h1 a")`)
	p.AwaitText("Replays that held")

	// As they are, the orders fail again. The canary is on without being asked for.
	p.Click("Replay…")
	p.Click("Preview")
	p.AwaitText("Nothing has changed yet")
	assert.Zero(t, demo.Stats().Replayed)
	p.Click("Replay ")
	p.AwaitText("The canary tripped")
	assert.EqualValues(t, 10, demo.Job(1).Done)
	p.Click("Cancel…")
	p.Click("Cancel the job")
	p.AwaitText("Cancelled")
	rig.Eventually(t, "all ten to be back", func() bool { return demo.Job(1).CameBack == 10 })

	p.Click(guests.ID)
	p.AwaitText("Replays that held")
	p.Press("r")
	p.Fill("reason", "guests have no customer")
	p.Fill("canary", "25")
	p.Fill("canaryWait", "1s")
	p.Click("Repair them")
	p.Fill("patch", `{"customer": {"email": "guest@example.com"}}`)
	p.Click("Preview")
	p.AwaitText("Nothing has changed yet")
	assert.Contains(t, textsOf(p, ".diff .removed")[0], `"customer": null`)
	p.Click("Replay ")
	p.AwaitText("Canary step")
	p.AwaitText("Done.")
	repaired := demo.Job(2)
	assert.Equal(t, []int64{repaired.Total, 0}, []int64{repaired.Done, repaired.CameBack})
	assert.GreaterOrEqual(t, repaired.Done, guests.Open)

	p.Press("go")
	p.Click("pick order")
	p.AwaitText("Replays that held")
	p.Press("d")
	p.Fill("reason", "the harbour has closed")
	p.Press(kb.Enter)
	p.AwaitText("Nothing has changed yet")
	p.Click("Drop ")
	p.AwaitText("Done.")
	dropped := demo.Stats().Dropped
	require.Positive(t, dropped)
	p.Click("Undo…")
	p.Click("Preview")
	p.Click(fmt.Sprintf("Restore %d letters", dropped))
	p.AwaitText("Done.")
	assert.Zero(t, demo.Stats().Dropped)

	p.Press("gu")
	p.AwaitText("the harbour has closed")
	assert.Contains(t, p.Text(), "guests have no customer")
}

func TestOneLetterIsEditedExactlyAndItsDropUndone(t *testing.T) {
	k := rig.NewKafka(t)
	orders := k.Topic("orders", 1)
	r := rig.Start(t, k.Config())
	const value = "{\"id\":9007199254740993,\r\n\"amt\":1.10,\"s\":\"x\"}"
	for _, text := range []string{value, `{"id":9007199254740992}`} {
		r.Push(object{"origin": object{"topic": orders}, "value": object{"text": text}})
	}
	p := visit(t, r.URL)
	p.Open(r.URL + "/#/letters")
	p.Click("Filters")
	p.Fill("where", "value.id == 9007199254740993")
	p.Press(kb.Enter)
	p.AwaitText("Searched 2 letters")
	require.Len(t, textsOf(p, ".row"), 1)

	// The address alone gives the same view.
	p.Open(browser.Eval[string](p, "location.href"))
	require.Len(t, textsOf(p, ".row"), 1)
	p.Click("#1")
	p.AwaitText("{\n  \"id\": 9007199254740993,\n  \"amt\": 1.10,\n  \"s\": \"x\"\n}")

	p.Press("d")
	p.Click("Drop")
	p.AwaitText("Dropped #1.")
	p.Click("Undo")
	p.AwaitText("Restored")

	p.Press("e")
	p.Fill("value", "{\"id\":9007199254740993,\n\"amt\":1.10,\"s\":\"y\"}")
	p.Click("Preview")
	p.AwaitText("1 letter to " + orders)
	assert.Equal(t, []string{"+  \"s\": \"y\"\n"}, textsOf(p, ".diff .added"))
	assert.Empty(t, k.Records(orders))
	p.Click("Replay")
	p.AwaitText("Replayed #1.")
	assert.Equal(t, "{\"id\":9007199254740993,\r\n\"amt\":1.10,\"s\":\"y\"}", string(k.Records(orders)[0].Value))

	// JSON without spaces is edited with them, and sent without.
	r.Push(object{"origin": object{"topic": k.Topic("other", 1)}, "value": object{"text": `{"a":[],"b":"x y","n":1.10}`}})
	p.Open(r.URL + "/#/letters/3")
	p.Press("e")
	p.Fill("value", strings.Replace(browser.Eval[string](p, `document.querySelector("textarea").value`), `"b": "x y"`, `"b": "x  z"`, 1))
	p.Click("Preview")
	p.Click("Replay")
	p.AwaitText("Replayed #3.")
	assert.Equal(t, `{"a":[],"b":"x  z","n":1.10}`, string(k.Records(k.Prefix + "other")[0].Value))

	p.Press("gl")
	p.AwaitText("#2")
	p.Press("jxr")
	p.Click("Repair them")
	p.Fill("patch", `{"id": 9007199254740995, "amt": 2.50, "s": "<&>"}`)
	p.Click("Preview")
	p.AwaitText("Nothing has changed yet")
	assert.Contains(t, textsOf(p, ".facts pre")[0], "9007199254740995,\n  \"amt\": 2.50")
	p.Click("Replay 1 letter")
	p.AwaitText("Done.")
	assert.Equal(t, `{"id":9007199254740995,"amt":2.50,"s":"<&>"}`, string(k.Records(orders)[1].Value))
}
