package api

import (
	"encoding/base64"
	"time"
	"unicode/utf8"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
)

// Lists show this much of each key, value and message.
const summaryBytes = 1024

// LetterSummary is a letter in a list.
type LetterSummary struct {
	ID       int64    `json:"id"`
	State    string   `json:"state"              enum:"open,replaying,replayed,dropped"`
	Group    string   `json:"group"              doc:"Letters with the same root cause have the same group."`
	Title    string   `json:"title"              doc:"The group's root cause, with the parts that vary masked."`
	Replays  int      `json:"replays"            doc:"Replays that arrived."`
	Attempts int      `json:"attempts"           doc:"Replays of this letter and of those that it is linked to."`
	LinkedTo int64    `json:"linkedTo,omitempty" doc:"The letter whose replay led to this one."`
	Source   *Place   `json:"source,omitempty"   doc:"Where Redrive read it. A pushed letter has none."`
	Origin   *Origin  `json:"origin,omitempty"   doc:"Where it failed."`
	Failure  *Failure `json:"failure,omitempty"  doc:"How it failed last."`
	Format   string   `json:"format,omitempty"   doc:"The framework that wrote the dead letter."`
	Problem  string   `json:"problem,omitempty"  doc:"What Redrive could not understand. The record is whole regardless."`

	Key       *Bytes `json:"key"`
	Value     *Bytes `json:"value"`
	Tombstone bool   `json:"tombstone,omitempty" doc:"The value is null."`
	SchemaID  uint32 `json:"schemaId,omitempty"  doc:"The schema id, when the value starts as Confluent's wire format does."`

	FailedAt  time.Time `json:"failedAt"  doc:"The source record's own time."`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Letter is a whole letter.
type Letter struct {
	LetterSummary
	Headers []Header `json:"headers" nullable:"false" doc:"All of them, in order. A replay leaves off the framework's."`
	History []Event  `json:"history" nullable:"false"`
}

// Place is a position in a topic. What is not known is left out.
type Place struct {
	Endpoint  string `json:"endpoint,omitempty"  maxLength:"255"`
	Topic     string `json:"topic,omitempty"     maxLength:"255"`
	Partition *int32 `json:"partition,omitempty" minimum:"-1"    nullable:"false"`
	Offset    *int64 `json:"offset,omitempty"    minimum:"-1"    nullable:"false"`
}

// Origin is where a message failed.
type Origin struct {
	Place
	Service  string `json:"service,omitempty"  maxLength:"255" doc:"The consumer group, where it is known."`
	Inferred bool   `json:"inferred,omitempty" doc:"The topic was taken from the name of the dead-letter topic."`
}

// Failure is what the consumer reported.
type Failure struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message,omitempty"`
	Cause   string `json:"cause,omitempty"   readOnly:"true" doc:"The innermost error."`
	Stack   string `json:"stack,omitempty"   doc:"Left out of lists."`
}

// Header is one header. Names may repeat.
type Header struct {
	Name       string `json:"name"`
	NameBase64 string `json:"nameBase64,omitempty" doc:"The exact name, when it is not valid UTF-8."`
	Value      *Bytes `json:"value"`
}

// Event is one entry of a letter's history.
type Event struct {
	At      time.Time `json:"at"`
	Event   string    `json:"event"             enum:"failed,replayed,replay-failed,lease-expired,returned,dropped,restored"`
	By      string    `json:"by,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Replay  int       `json:"replay,omitempty"  doc:"The number in the redrive-id header."`
	To      *Place    `json:"to,omitempty"      doc:"Where the replay was sent."`
	Error   string    `json:"error,omitempty"   doc:"Why it could not be."`
	Source  *Place    `json:"source,omitempty"  doc:"Where the returning dead letter was read."`
	Failure *Failure  `json:"failure,omitempty" doc:"How it failed, when the letter has failed in several ways and this is the first time in this one."`
}

func summaryOf(l *letter.Letter) LetterSummary {
	s := describe(l)
	s.Key, s.Value = startOf(l.Record.Key, summaryBytes), startOf(l.Record.Value, summaryBytes)
	if f := s.Failure; f != nil {
		f.Type, f.Message, f.Stack = shorten(f.Type, summaryBytes), shorten(f.Message, summaryBytes), ""
	}
	return s
}

func letterOf(l *letter.Letter) Letter {
	whole := Letter{LetterSummary: describe(l), Headers: make([]Header, len(l.Record.Headers))}
	whole.Key, whole.Value = bytesOf(l.Record.Key), bytesOf(l.Record.Value)
	for i, h := range l.Record.Headers {
		whole.Headers[i] = Header{Name: h.Name, Value: bytesOf(h.Value)}
		if !utf8.ValidString(h.Name) {
			whole.Headers[i].NameBase64 = base64.StdEncoding.EncodeToString([]byte(h.Name))
		}
	}
	shown := 0
	for _, e := range l.History() {
		event := Event{
			At: e.At.Time(), Event: string(e.Kind), By: e.By, Reason: e.Reason,
			Replay: e.ReplayNumber, To: placeOf(e.To), Error: e.Error, Source: placeOf(e.Source),
		}
		if len(l.Failures) > 1 && e.Failure == shown {
			event.Failure = failureOf(l.Failures[shown])
			shown++
		}
		whole.History = append(whole.History, event)
	}
	return whole
}

func describe(l *letter.Letter) LetterSummary {
	s := LetterSummary{
		ID: int64(l.ID), State: string(l.State), Group: l.Group, Title: fingerprint.Title(l.Failure()),
		Replays: l.Replays, Attempts: l.Attempts(),
		Source: placeOf(&l.Source), Failure: failureOf(l.Failure()), Format: l.Format, Problem: l.Problem,
		Tombstone: l.Record.Value == nil,
		FailedAt:  l.FailedAt.Time(), CreatedAt: l.CreatedAt.Time(), UpdatedAt: l.UpdatedAt().Time(),
	}
	if place := placeOf(&l.Origin.Place); place != nil {
		s.Origin = &Origin{Place: *place, Service: l.Origin.Service, Inferred: l.Origin.Inferred}
	}
	if l.Link != nil {
		s.LinkedTo = int64(l.Link.ID)
	}
	if id, found := format.SchemaID(l.Record.Value); found {
		s.SchemaID = id
	}
	return s
}

func placeOf(p *letter.Place) *Place {
	if p == nil || p.Endpoint == "" {
		return nil
	}
	place := &Place{Endpoint: p.Endpoint, Topic: p.Topic}
	if p.Partition >= 0 {
		place.Partition = &p.Partition
	}
	if p.Offset >= 0 {
		place.Offset = &p.Offset
	}
	return place
}

func failureOf(f letter.Failure) *Failure {
	if f == (letter.Failure{}) {
		return nil
	}
	return &Failure{Type: f.Type, Message: f.Message, Cause: fingerprint.RootCause(f).String(), Stack: f.Stack}
}
