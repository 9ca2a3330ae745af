//go:build real

package dashboard_test

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/browser"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

var (
	screenshots = flag.String("screenshots", "", "save a picture of each screen in this folder")
	letters     = flag.Int("letters", 10, "how many letters the screens have")
)

// fill makes a day of failures: a steady trickle of several causes, and an incident in the last hours.
func fill(t *testing.T) *rig.Redrive {
	k := rig.NewKafka(t)
	if *screenshots != "" {
		k.Prefix = ""
	}
	orders, dlt := k.Topic("orders", 6), k.Topic("orders.DLT", 1)
	t.Cleanup(func() { k.Delete(orders, dlt) })
	settings := k.Config()
	settings.Topics, settings.Alerts.Every = []string{dlt}, time.Second
	settings.Recovery = []config.RecoveryRule{{Name: "timeouts", Enabled: new(false), Destinations: []string{orders}, Select: &config.Selection{Q: "Timeout"}}}
	r := rig.Start(t, settings)
	var records []*kgo.Record
	for n := range *letters {
		cause, age := 0, 3*float64(*letters-n)/float64(*letters)
		if n%5 < 2 {
			cause, age = 1+int(7*math.Pow(float64(n*37%101)/101, 2)), 23*float64(*letters-n)/float64(*letters)
		}
		failure := workload.StandardFailure(n*workload.Causes + cause)
		failure.Topic = orders
		record := workload.Standard(n)
		record.Headers, record.Timestamp = failure.Headers(), time.Now().Add(-time.Duration(age*float64(time.Hour)))
		if records = append(records, record); len(records) == 10_000 || n == *letters-1 {
			k.Produce(dlt, records...)
			records = nil
		}
	}
	r.AwaitCount(*letters)
	rig.Eventually(t, "a survey and an evaluation", func() bool {
		return *letters <= 10 || !r.Stats().OldestOpen.IsZero() && len(rig.Call[api.Alerts](r.Client, http.StatusOK, "GET /v1/alerts", nil).Alerts) > 0
	})
	return r
}

func TestEveryScreenFitsAPhoneAndADeskInBothThemes(t *testing.T) {
	r := fill(t)
	// What follows a space is the keys that open a dialog.
	screens := []string{"", "letters", "letters?q=kettle&since=2000-01-01T00:00:00Z", "jobs", "alerts", "rules", "audit", "alerts m", "audit ?"}
	if *letters > 0 {
		groups := r.Groups("")
		r.RunJob(object{"action": "replay", "select": object{"group": groups[1].ID}, "reason": "the tax service is back"})
		r.Plan(object{"action": "replay", "select": object{"group": groups[0].ID}, "canary": 10, "patch": object{"city": "Oslo"}})
		group, letter := "groups/"+groups[0].ID, fmt.Sprint("letters/", groups[0].Sample.ID)
		screens = append(screens, group, letter, "jobs/1", "jobs/2", group+" r", letter+" e", letter+" r")
	}
	p := visit(t, r.URL)
	for i, screen := range screens {
		var path, keys string
		_, _ = fmt.Sscan("/"+screen, &path, &keys)
		p.Open(r.URL + "/#" + path)
		if keys != "" {
			p.Press(keys)
			p.Await(`document.querySelector("dialog[open]")`)
		}
		lookAt(t, p, fmt.Sprintf("%02d", i))
	}
	for name, auth := range map[string]config.Auth{"welcome": {}, "sign-in": {Tokens: []config.Token{{Name: "a", Token: "token-of-a", Role: "admin"}}}} {
		bare := rig.Start(t, config.Config{Store: servers.Redis(t), Auth: auth})
		p := visit(t, bare.URL)
		p.Open(bare.URL + "/#/")
		p.Await(`document.querySelector(".` + name + `")`)
		lookAt(t, p, name)
	}
}

func lookAt(t *testing.T, p *browser.Page, screen string) {
	backgrounds := map[string]bool{}
	for _, look := range []struct {
		width int64
		theme string
	}{{1280, "light"}, {1280, "dark"}, {375, "light"}, {375, "dark"}} {
		p.Emulate(look.width, 860, look.theme)
		assert.LessOrEqual(t, browser.Eval[int64](p, "document.documentElement.scrollWidth"), look.width, screen)
		assert.NotRegexp(t, `undefined|NaN|\[object|could not be loaded`, p.Text(), screen)
		if backgrounds[browser.Eval[string](p, "getComputedStyle(document.body).backgroundColor")] = true; *screenshots != "" {
			require.NoError(t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", screen, look.width, look.theme)), p.Screenshot(), 0o600))
		}
	}
	assert.Len(t, backgrounds, 2)
}
