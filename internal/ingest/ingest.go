// Package ingest turns queue records and pushes into letters.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/batch"
	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/store"
)

// Settings are what the ingest function needs.
type Settings struct {
	Store   *store.Repository
	Formats *format.Set
	// Services names the service behind a dead-letter topic, for records that do not.
	Services map[string]string
	// DefaultEndpoint is the endpoint of a pushed origin that names none.
	DefaultEndpoint string
	Log             *slog.Logger
}

// Handler is the ingest function.
type Handler struct {
	Settings
	pushes *batch.Queue[*admission]
	groups groupLimiter
}

// New returns the ingest function.
func New(settings Settings) *Handler {
	h := &Handler{Settings: settings, groups: groupLimiter{store: settings.Store}}
	h.pushes = batch.NewSerialQueue(30*time.Second, h.admitPushes)
	return h
}

// Receive returns nil once every record of the batch is stored. Receiving a record again changes nothing.
func (h *Handler) Receive(ctx context.Context, records queue.Batch) error {
	now := letter.At(time.Now())
	admissions := make([]*admission, len(records.Deliveries))
	for i, delivery := range records.Deliveries {
		a := raw(delivery, now)
		if !strings.EqualFold(delivery.Source.Topic, format.Reported) {
			h.understand(a, delivery.Source)
		} else if err := readReport(a); err != nil {
			a.Problem = "the record is not a dead letter of this topic: " + err.Error()
		}
		addBrokersWord(a, delivery)
		a.Origin.Service = cmp.Or(a.Origin.Service, h.Services[delivery.Source.Topic])
		admissions[i] = &admission{Arrival: group(a)}
	}
	err := h.admit(ctx, admissions, records.AwaitTurn)
	if errors.Is(err, store.ErrCorrupt) {
		return fmt.Errorf("%w: %w", queue.ErrPermanent, err)
	}
	return err
}

// StoreRaw keeps a record without looking into it.
func (h *Handler) StoreRaw(ctx context.Context, delivery queue.Delivery, reason string) error {
	a := raw(delivery, letter.At(time.Now()))
	a.Problem = reason
	_, err := h.insert(ctx, []*letter.Letter{letter.New(group(a))}, atOnce)
	return err
}

// Poisoned counts a record that could not be handled.
func (h *Handler) Poisoned(ctx context.Context, delivery queue.Delivery) error {
	source := delivery.Source
	h.Log.Error("a record could not be handled, and goes to the poison queue",
		"endpoint", source.Endpoint, "topic", source.Topic, "partition", source.Partition, "offset", source.Offset)
	return h.Store.CountPoisoned(ctx)
}

// RFC 3339 has four digits for the year.
var endOfTime = letter.At(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))

func raw(d queue.Delivery, now letter.Instant) *letter.Arrival {
	a := &letter.Arrival{
		Record:   d.Record,
		Source:   d.Source,
		Origin:   letter.Origin{Place: letter.InTopic(d.Source.Endpoint, "")},
		FailedAt: d.Time,
	}
	if d.MessageID != "" {
		a.Identity = letter.MessageIdentity(d.Source, d.MessageID, d.Record)
	} else {
		a.Identity = letter.KafkaIdentity(d.Source, d.Time, d.Record)
	}
	if d.Time < 0 || d.Time >= endOfTime {
		a.FailedAt = now
	}
	return a
}

func (h *Handler) understand(a *letter.Arrival, source letter.Place) {
	reading := h.Formats.Read(source, a.Record)
	a.Record, a.Origin, a.Failure = reading.Record, reading.Origin, reading.Failure
	a.Format, a.Problem, a.Altered = reading.Format, reading.Problem, reading.Altered
}

func addBrokersWord(a *letter.Arrival, d queue.Delivery) {
	// Such a broker says where its own dead letters came from, so a queue's name is no ground for a guess.
	if d.MessageID != "" && (a.Origin.Topic == "" || a.Origin.Inferred) {
		a.Origin.Place, a.Origin.Inferred = letter.InTopic(d.Source.Endpoint, d.OriginTopic), false
	}
	if key, carried := a.Record.LastHeader(letter.KeyHeader); carried && d.MessageID != "" && a.Record.Key == nil {
		a.Record.Key = key
	}
	if a.Failure == (letter.Failure{}) {
		a.Failure.Message = d.Reason
	}
	if d.Problem != "" {
		a.Problem, a.Altered = d.Problem, true
	}
}

// readReport replaces the value with the payload that it reports, and leaves the arrival alone if it cannot.
func readReport(a *letter.Arrival) error {
	report, err := format.ReadReport(a.Record.Value)
	if err != nil {
		return err
	}
	a.Format, a.UUID, a.Envelope, a.Record.Value = format.Reported, report.UUID(), a.Record.Value, report.Payload
	a.Origin = letter.Origin{Place: letter.InTopic(a.Source.Endpoint, report.Topic), Service: report.Service}
	a.Failure = fingerprint.Parse(report.Exception)
	return nil
}

func group(a *letter.Arrival) *letter.Arrival {
	a.Group, a.FingerprintVersion = fingerprint.Group(a.Failure), fingerprint.Version
	return a
}
