package retry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/glob"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

// ErrNoDestination means that nothing says where a letter should go.
var ErrNoDestination = errors.New("the letter has no destination")

// Destination is where a replay goes. What it leaves empty is taken from the origin.
type Destination struct {
	Endpoint string `json:"endpoint,omitempty"`
	Topic    string `json:"topic,omitempty"`
}

// Route sends the letters of some origins elsewhere. An empty set matches any.
type Route struct {
	Endpoint, Topic, Service, Source glob.Set

	To          Destination
	Partitioner queue.Partitioner
}

// Resolver picks the destination of every replay.
type Resolver struct {
	// Routes are tried in order.
	Routes  []Route
	Targets map[string]queue.Target
}

type resolved struct {
	target      queue.Target
	to          letter.Place
	partitioner queue.Partitioner
	hasTopics   bool
}

// resolutions remembers the answers for one request, since its letters mostly share their origins.
type resolutions map[provenance]resolution

// provenance is all that a letter's destination depends on.
type provenance struct{ endpoint, topic, service, source string }

type resolution struct {
	resolved
	err error
}

// resolve keeps the origin's partition where the destination is the origin's topic.
func (r *Resolver) resolve(l *letter.Status, requested *Destination, known resolutions) (resolved, error) {
	from := provenance{l.Origin.Endpoint, l.Origin.Topic, l.Origin.Service, l.Source.Topic}
	answer, found := known[from]
	if !found {
		answer.resolved, answer.err = r.choose(l, requested)
		known[from] = answer
	}
	if answer.to.SameTopic(l.Origin.Place) {
		answer.to.Partition = l.Origin.Partition
	}
	return answer.resolved, answer.err
}

// choose prefers the request's destination, then the first route that matches, then the origin.
func (r *Resolver) choose(l *letter.Status, requested *Destination) (resolved, error) {
	origin := l.Origin
	var route Route
	if i := slices.IndexFunc(r.Routes, func(route Route) bool { return route.matches(l) }); i >= 0 {
		route = r.Routes[i]
	}
	to := route.To.from(origin)
	if requested != nil {
		if wanted := requested.from(origin); wanted != to {
			// The route's partitioner is for the route's topic.
			to, route.Partitioner = wanted, ""
		}
	}

	target := r.Targets[to.Endpoint]
	switch {
	case to.Topic == "" && (target == nil || hasTopics(target)):
		return resolved{}, fmt.Errorf("%w: nothing says where it failed; name a topic in the request, "+
			"or configure a route to a topic, an HTTP callback or a Retrier", ErrNoDestination)
	case target == nil && len(r.Targets) == 0:
		return resolved{}, fmt.Errorf("%w: no endpoint is configured; start Redrive with --kafka, or configure a route to an HTTP callback or a Retrier", ErrNoDestination)
	case target == nil:
		return resolved{}, fmt.Errorf("%w: there is no endpoint %q; the config has %s",
			ErrNoDestination, to.Endpoint, strings.Join(slices.Sorted(maps.Keys(r.Targets)), ", "))
	}
	return resolved{target, to, route.Partitioner, hasTopics(target)}, target.Permits(to.Topic)
}

func hasTopics(target queue.Target) bool { return target.Permits("") != nil }

func (d Destination) from(origin letter.Origin) letter.Place {
	return letter.InTopic(cmp.Or(d.Endpoint, origin.Endpoint), cmp.Or(d.Topic, origin.Topic))
}

func (r Route) matches(l *letter.Status) bool {
	allows := func(patterns glob.Set, name string) bool { return patterns.IsEmpty() || patterns.Matches(name) }
	return allows(r.Endpoint, l.Origin.Endpoint) && allows(r.Topic, l.Origin.Topic) &&
		allows(r.Service, l.Origin.Service) && allows(r.Source, l.Source.Topic)
}
