package retry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

const (
	inspectTimeout = 5 * time.Second
	// maxDestinations bounds a preview, and so a job.
	maxDestinations = 1000
)

var errTooManyDestinations = fmt.Errorf("a job has at most %d destinations", maxDestinations)

// Outlook gathers where the replays of some letters would go. Its zero value is empty.
type Outlook struct {
	Destinations map[string]*Prospect `json:"destinations,omitempty"`
	// Unreachable has the endpoints that did not answer, and are not asked again.
	Unreachable map[string]string `json:"unreachable,omitempty"`

	known resolutions
}

// Prospect is one destination.
type Prospect struct {
	Endpoint string `json:"endpoint"`
	Topic    string `json:"topic"`
	Letters  int64  `json:"letters"`
	// Service is the one in which all of the letters failed, if there is one.
	Service string `json:"service,omitempty"`
	// OtherGroups read the topic, and would get messages that did not fail there.
	OtherGroups []string `json:"otherGroups,omitempty"`
	// Problem is why sends there will fail, and Risk why they need force.
	Problem string `json:"problem,omitempty"`
	Risk    string `json:"risk,omitempty"`
	// Doubt is what could not be found out.
	Doubt      string `json:"doubt,omitempty"`
	Partitions int32  `json:"partitions,omitempty"`
	// PartitionGone counts the letters whose origin partition is not among those.
	PartitionGone int64 `json:"partitionGone,omitempty"`
}

// Foresee adds a letter to an outlook, and returns its destination, or why it would not be sent.
// The letter must be whole if the request has a repair.
func (h *Handler) Foresee(ctx context.Context, o *Outlook, l *letter.Letter, request Request) (*Prospect, error) {
	if o.known == nil {
		o.known = resolutions{}
	}
	plan, err := h.plan(l, request, o.known)
	if err != nil {
		return nil, err
	}
	if !plan.hasTopics {
		plan.to.Topic = ""
	}
	key := plan.to.Endpoint + "\x00" + plan.to.Topic
	p := o.Destinations[key]
	if p == nil {
		if len(o.Destinations) == maxDestinations {
			return nil, errTooManyDestinations
		}
		if p = o.inspect(ctx, plan.resolved); o.Destinations == nil {
			o.Destinations = map[string]*Prospect{}
		}
		o.Destinations[key] = p
	}
	if p.Risk != "" && !request.Force {
		return nil, errors.New(p.Risk)
	}
	if p.Letters++; p.Letters == 1 {
		p.Service = l.Origin.Service
	} else if p.Service != l.Origin.Service {
		p.Service = ""
	}
	if p.Partitions > 0 && plan.to.Partition >= p.Partitions {
		p.PartitionGone++
	}
	return p, nil
}

func (o *Outlook) inspect(ctx context.Context, r resolved) *Prospect {
	p := &Prospect{Endpoint: r.to.Endpoint, Topic: r.to.Topic, Doubt: o.Unreachable[r.to.Endpoint]}
	inspector, canInspect := r.target.(queue.Inspector)
	if !canInspect || p.Doubt != "" {
		return p
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	facts, err := inspector.Inspect(ctx, p.Topic)
	switch p.Partitions = facts.Partitions; {
	case errors.Is(err, queue.ErrOutage):
		if p.Doubt = "the endpoint did not answer, so nothing about the topic was checked: " + err.Error(); o.Unreachable == nil {
			o.Unreachable = map[string]string{}
		}
		o.Unreachable[p.Endpoint] = p.Doubt
	case err != nil:
		p.Problem = err.Error()
	case facts.Risk != nil:
		p.Risk = facts.Risk.Error()
	}
	return p
}

// FindReaders finishes an outlook with the consumer groups of its destinations.
func (h *Handler) FindReaders(ctx context.Context, o *Outlook) {
	byEndpoint := map[string][]*Prospect{}
	for _, p := range o.Destinations {
		if p.Letters > 0 && p.Problem+p.Doubt == "" {
			byEndpoint[p.Endpoint] = append(byEndpoint[p.Endpoint], p)
		}
	}
	for endpoint, prospects := range byEndpoint {
		inspector, canInspect := h.Resolver.Targets[endpoint].(queue.Inspector)
		if !canInspect {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
		readers, err := inspector.Readers(ctx)
		cancel()
		for _, p := range prospects {
			p.OtherGroups = slices.DeleteFunc(slices.Sorted(slices.Values(readers[p.Topic])), func(group string) bool { return group == p.Service })
			if err != nil {
				p.Doubt = "other consumer groups may read the topic too: " + err.Error()
			}
		}
	}
}

// Warnings says what someone should know before sending there.
func (p *Prospect) Warnings() []string {
	var warnings []string
	if len(p.OtherGroups) > 0 {
		warnings = append(warnings, "other consumer groups read this topic, and will get the messages too; a route can send them to one consumer alone")
	}
	if p.PartitionGone > 0 {
		warnings = append(warnings, fmt.Sprintf("the topic now has %d partitions, and not the origin partition of %d of the letters; those go by key",
			p.Partitions, p.PartitionGone))
	}
	return slices.DeleteFunc(append(warnings, p.Problem, p.Risk, p.Doubt), func(warning string) bool { return warning == "" })
}

// Preview is what replaying one letter would do.
type Preview struct {
	// To is nil when Refusal says why it would not be sent.
	To      *Prospect
	Refusal error
	Diff    Diff
}

// PreviewOne changes nothing.
func (h *Handler) PreviewOne(ctx context.Context, id letter.ID, request Request) (preview Preview, err error) {
	l, err := h.Store.Get(ctx, id)
	if err != nil {
		return preview, err
	}
	var outlook Outlook
	preview.To, preview.Refusal = h.Foresee(ctx, &outlook, l, request)
	h.FindReaders(ctx, &outlook)
	// A patch that does not apply is the refusal, unless there is another.
	preview.Diff, _ = h.Diff(l, request.Repair)
	return preview, nil
}
