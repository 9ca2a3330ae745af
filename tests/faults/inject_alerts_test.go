//go:build real

package faults_test

import (
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
)

// pager is the webhook that alerts go to.
type pager struct {
	mu sync.Mutex
	// taken has when each firing notice about a group was accepted.
	taken map[string][]time.Time
	// tricks answer the first notice about a group, and report whether they accepted it.
	tricks map[string]func(http.ResponseWriter) bool
}

func (p *pager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var notice alert.Notice
	body, _ := io.ReadAll(r.Body)
	if json.Unmarshal(body, &notice) != nil || notice.Status != alert.Firing {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	trick := p.tricks[notice.Group]
	if delete(p.tricks, notice.Group); trick == nil || trick(w) {
		p.taken[notice.Group] = append(p.taken[notice.Group], time.Now())
	}
}

func (p *pager) noticesOf(group string) []time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken[group]
}

// raiseAlert makes a new group, and returns once the webhook has accepted a notice of it.
func (w *world) raiseAlert(trick func(http.ResponseWriter) bool) {
	count := rune(len(w.awaitedAlerts))
	failure := letter.Failure{Type: "shop.Novel" + string('A'+count/26) + string('a'+count%26) + "Exception"}
	group := fingerprint.Group(failure)
	w.pager.mu.Lock()
	w.pager.tricks[group] = trick
	w.pager.mu.Unlock()
	w.awaitedAlerts = append(w.awaitedAlerts, w.mustPush(missing, failure.Type).Group)
	await(w.t, "an alert", func() bool { return len(w.pager.noticesOf(group)) > 0 })
}

func refuseAlerts(w *world) {
	w.raiseAlert(nil)
	w.raiseAlert(func(answer http.ResponseWriter) bool {
		answer.WriteHeader(http.StatusInternalServerError)
		return false
	})
}

func killAfterAlert(w *world) {
	w.raiseAlert(func(http.ResponseWriter) bool {
		w.killAll()
		return true
	})
}
