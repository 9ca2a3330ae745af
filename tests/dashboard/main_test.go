//go:build real

// Package dashboard_test uses the dashboard in headless Chromium.
package dashboard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/browser"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestMain(m *testing.M) { rig.Main(m) }

type object = map[string]any

// visit starts a browser. At the end its console must have no errors, and it must have asked only these hosts.
func visit(t *testing.T, hosts ...string) *browser.Page {
	p := browser.Start(func(err error) { require.NoError(t, err) })
	t.Cleanup(func() {
		defer p.Close()
		errors, requests := p.Seen()
		assert.Empty(t, errors)
		for _, url := range requests {
			assert.Condition(t, func() bool {
				for _, host := range hosts {
					if strings.HasPrefix(url, host+"/") {
						return true
					}
				}
				return false
			}, url)
		}
	})
	return p
}

// expectRefusal takes the one error that a browser logs for an answer with the status.
func expectRefusal(t *testing.T, p *browser.Page, status string) {
	var all []string
	rig.Eventually(t, "the console to have the refusal", func() bool {
		errors, _ := p.Seen()
		all = append(all, errors...)
		return len(all) > 0
	})
	for _, text := range all {
		assert.Contains(t, text, status)
	}
}

func withoutKafka(t *testing.T) *rig.Redrive {
	return rig.Start(t, service.Config{Store: servers.Redis(t)})
}

func failed(message, value string) object {
	return object{"origin": object{"topic": "orders"}, "failure": object{"message": message}, "value": object{"text": value}}
}

func textsOf(p *browser.Page, selector string) []string {
	return browser.Eval[[]string](p, "[...document.querySelectorAll("+browser.Quote(selector)+")].map((e) => e.innerText)")
}
