// Package check tests what a config names, and says how to mend each fault. It sends no letter.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/app"
	"github.com/redrive/redrive/internal/archive"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/store"
)

const partTimeout = 15 * time.Second

// Verdict is how one thing stands.
type Verdict string

// The verdicts. With a warning Redrive works, though not in every way.
const (
	Passed  Verdict = "ok"
	Warning Verdict = "warning"
	Fault   Verdict = "fault"
)

// Finding is the result of one test.
type Finding struct {
	Part    string  `json:"part"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Mend    string  `json:"mend,omitempty"`
}

// BadConfig returns a finding for each mistake in a config that cannot be used.
func BadConfig(err error) (findings []Finding) {
	for line := range strings.Lines(err.Error()) {
		findings = append(findings, Finding{Part: "config", Verdict: Fault, Detail: strings.TrimSpace(line)})
	}
	findings[len(findings)-1].Mend = "Correct it; docs/configuration.md has every key."
	return findings
}

// report gathers the findings about one part.
type report struct {
	part     string
	findings []Finding
}

func (r *report) add(verdict Verdict, detail, mend string) {
	r.findings = append(r.findings, Finding{r.part, verdict, detail, mend})
}

// expect reports whether there was no error.
func (r *report) expect(err error, passed, mend string) bool {
	if err != nil {
		r.add(Fault, err.Error(), mend)
	} else if passed != "" {
		r.add(Passed, passed, "")
	}
	return err == nil
}

// All tests every part, side by side, so that one that hangs costs the others nothing.
func All(ctx context.Context, cfg *config.Config, a *app.App) []Finding {
	ctx, cancel := context.WithTimeout(ctx, partTimeout)
	defer cancel()
	var reports []*report
	var testing sync.WaitGroup
	test := func(part string, run func(*report)) {
		r := &report{part: part}
		reports = append(reports, r)
		testing.Go(func() { run(r) })
	}
	test("config", func(r *report) {
		_, err := a.ListenAddress(cfg.Listen)
		if r.expect(err, "it is valid", "Change --listen, or configure credentials.") && len(a.Clusters)+len(a.Clouds) == 0 {
			r.add(Warning, "no broker is configured, so letters arrive by HTTP only", "Give --kafka HOST:PORT, or endpoints in the config file.")
		}
	})
	test("store", func(r *report) { r.store(ctx, a) })
	for _, name := range slices.Sorted(maps.Keys(a.Clusters)) {
		test("kafka "+name, func(r *report) { r.kafka(ctx, a.Clusters[name], a.Store) })
	}
	for _, name := range slices.Sorted(maps.Keys(a.Clouds)) {
		test("queues "+name, func(r *report) {
			sources, _ := a.Clouds[name].Survey(ctx, nil)
			for _, s := range sources {
				if s.Problem != "" {
					r.add(Fault, s.Topic+": "+s.Problem, "Check the queue's name, the endpoint's URL and its credentials; docs/queues.md lists the permissions.")
				} else {
					r.add(Passed, fmt.Sprintf("%s answers, and %d messages wait there", s.Topic, s.Lag), "")
				}
			}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(a.List.Search.Registries)) {
		test("registry "+cmp.Or(name, "shared"), func(r *report) {
			r.expect(a.List.Search.Registries[name].Ping(ctx), "it answers", "Check schemaRegistry's url, key and secret.")
		})
	}
	test("sign-in", func(r *report) {
		for _, j := range a.Auth.Issuers() {
			r.expect(j.Ping(ctx), j.Issuer+" answers", "Check that the issuer is exactly the one in its /.well-known/openid-configuration.")
		}
	})
	if bucket, err := archive.New(cfg.Retention.Archive); err == nil {
		test("archive", func(r *report) {
			r.expect(bucket.Put(ctx, "redrive-check", nil), "it takes files", "Create the bucket or folder, and let Redrive write to it.")
		})
	}
	testing.Wait()
	var findings []Finding
	for _, r := range reports {
		findings = append(findings, r.findings...)
	}
	return findings
}

func (r *report) store(ctx context.Context, a *app.App) {
	id, _, err := a.Store.Identify(ctx)
	mend := "Check that it is running, and that --store has its address and password."
	if errors.Is(err, store.ErrUnusable) {
		mend = "Make that change. In Redis, use CONFIG SET and CONFIG REWRITE, or edit redis.conf and restart."
	}
	if !r.expect(wrap(a.StoreName, err), "", mend) {
		return
	}
	err = a.Store.Write(ctx, func(*store.Writes) {})
	if !r.expect(wrap("it refuses a write", err), "", "Let Redrive's Redis user run scripts and every command on its keys, or let it write to the SQLite file's folder.") {
		return
	}
	createdAt, _ := a.Store.CreatedAt(ctx)
	switch isFull, err := a.Store.Full(ctx); {
	case isFull:
		r.add(Fault, a.StoreName+" is nearly full, so intake stops", "Raise Redis's maxmemory, free some disk, or purge closed letters.")
	case err == nil && time.Since(createdAt.Time()) < partTimeout:
		r.add(Warning, a.StoreName+" works, but is new: it was made just now", "If it should hold letters, check --store.")
	default:
		r.expect(err, fmt.Sprintf("%s (id %s) is durable, takes writes and has room", a.StoreName, id), "Let Redrive's Redis user run INFO.")
	}
}

func wrap(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}
