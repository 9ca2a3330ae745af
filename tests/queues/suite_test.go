// Package queues_test holds every source and target to one contract, as each broker's own client sees it.
package queues_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

type object = map[string]any

// message has what every broker can carry.
type message struct {
	value   string
	headers map[string]string
}

// broker is a new queue and its dead-letter queue.
type broker struct {
	config      service.Config
	origin, dlq string
	// fail makes a message a dead letter from the origin. It is nil for what is only a destination.
	fail func(message)
	// next takes the next message from the origin.
	next func() message

	carriesNull bool
}

func cloudConfig(url string, sources ...string) service.Config {
	return service.Config{Endpoints: config.Endpoints{Cloud: []config.CloudEndpoint{{Name: "default", URL: url, Sources: sources}}}}
}

func (b *broker) start(t *testing.T) *rig.Redrive {
	b.config.Store = servers.Redis(t)
	return rig.Start(t, b.config)
}

func (b *broker) push(r *rig.Redrive, value any, headers ...object) int64 {
	return r.Push(object{"origin": object{"topic": b.origin}, "value": value, "headers": append([]object{}, headers...)}).ID
}

func header(name, text string) object { return object{"name": name, "value": object{"text": text}} }

func (b *broker) requireReplay(t *testing.T, want message) {
	got := b.next()
	require.NotEmpty(t, got.headers["redrive-id"])
	delete(got.headers, "redrive-id")
	require.Equal(t, want, got)
}

// gocloud's portable message would escape the second of these.
var sample = message{"{\"name\": \"Zoë\"}\n", map[string]string{"tenant": "acme", "trace.path": "a/b c=%20&é"}}

func conform(t *testing.T, open func(*testing.T) *broker) {
	conformAsTarget(t, open)

	t.Run("a dead letter is stored with its origin and replayed there unchanged", func(t *testing.T) {
		b := open(t)
		b.fail(sample)
		r := b.start(t)
		l := r.Await(1)[0]
		assert.Equal(t, []string{b.dlq, b.origin, sample.value}, []string{l.Source.Topic, l.Origin.Topic, string(rig.Raw(l.Value))})
		require.NotNil(t, l.Failure)
		assert.Equal(t, http.StatusUnprocessableEntity, r.Do(rig.Action("replay", l.ID), object{"to": object{"topic": b.dlq}}).Status)
		assert.Equal(t, "replayed", r.Act("replay", l.ID, nil).State)
		b.requireReplay(t, sample)
	})

	t.Run("what could not be stored stays with the broker", func(t *testing.T) {
		b, store := open(t), miniredis.RunT(t)
		b.config.Store = "redis://" + store.Addr() + "?durability=external"
		r := rig.Start(t, b.config)
		b.fail(sample)
		r.AwaitCount(1)

		store.SetError("LOADING the store is down")
		for n := range 3 {
			b.fail(message{value: fmt.Sprint(n)})
		}
		rig.Eventually(t, "a write to fail", func() bool { return regexp.MustCompile(`ingest/.*the store is down`).MatchString(r.Log.String()) })
		r.Stop()
		store.SetError("")

		var values []string
		for _, l := range rig.Start(t, b.config).Await(4) {
			values = append(values, string(rig.Raw(l.Value)))
		}
		assert.ElementsMatch(t, []string{sample.value, "0", "1", "2"}, values)
	})
}

func conformAsTarget(t *testing.T, open func(*testing.T) *broker) {
	t.Run("a letter from elsewhere arrives whole or stays open", func(t *testing.T) {
		b := open(t)
		r := b.start(t)
		id := b.push(r, object{"text": sample.value}, header("tenant", "acme"), header("trace.path", sample.headers["trace.path"]))
		assert.GreaterOrEqual(t, r.Do(rig.Action("replay", id), object{"to": object{"topic": "missing-" + b.origin}}).Status, http.StatusBadRequest)
		assert.Equal(t, "open", r.Get(id).State)

		if !b.carriesNull {
			r.Refused(http.StatusBadGateway, "its value is null", rig.Action("replay", b.push(r, nil)), nil)
			r.Refused(http.StatusBadGateway, "twice", rig.Action("replay", b.push(r, object{"text": "v"}, header("h", "1"), header("h", "2"))), nil)
		}
		r.Act("replay", id, nil)
		b.requireReplay(t, sample)
	})
}
