package api

import (
	"strconv"
	"time"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/wire"
)

// Lists show this much of each key, value and message.
const summaryBytes = 1024

// LetterSummary is a letter in a list.
type LetterSummary struct {
	ID       int64         `json:"id"`
	UUID     string        `json:"uuid,omitempty" doc:"Its id in /api/dead-letters, where that is not the number."`
	State    string        `json:"state"              enum:"open,replaying,replayed,dropped"`
	Group    string        `json:"group"              doc:"Letters with the same root cause have the same group."`
	Title    string        `json:"title"              doc:"The group's root cause, with the parts that vary masked."`
	Replays  int           `json:"replays"            doc:"Replays that arrived."`
	Attempts int           `json:"attempts"           doc:"Replays of this letter and of those that it is linked to."`
	LinkedTo int64         `json:"linkedTo,omitempty" doc:"The letter whose replay led to this one."`
	Source   wire.Place    `json:"source" doc:"Where Redrive read it. For a pushed letter the topic is http."`
	Origin   wire.Origin   `json:"origin"   doc:"Where it failed."`
	Failure  *wire.Failure `json:"failure,omitempty"  doc:"How it failed last."`
	Format   string        `json:"format,omitempty"   doc:"The framework that wrote the dead letter."`
	Problem  string        `json:"problem,omitempty"  doc:"What Redrive could not understand. The record is whole regardless."`

	Key       *wire.Bytes `json:"key"`
	Value     *wire.Bytes `json:"value"`
	Tombstone bool        `json:"tombstone,omitempty" doc:"The value is null."`
	SchemaID  int64       `json:"schemaId,omitempty"  doc:"The schema id, when the value starts as Confluent's wire format does."`

	FailedAt  time.Time `json:"failedAt"  doc:"The source record's own time."`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Letter is a whole letter.
type Letter struct {
	LetterSummary
	Headers  []wire.Header `json:"headers" nullable:"false" doc:"All of them, in order. A replay leaves off the framework's."`
	Envelope *wire.Bytes   `json:"envelope,omitempty" doc:"The text that the record was taken out of, where it came in one."`
	History  []Event       `json:"history" nullable:"false"`

	Decoded    *Decoded `json:"decoded,omitempty"    doc:"The value, when it names a schema. Only a GET of the letter has it."`
	DecodedKey *Decoded `json:"decodedKey,omitempty"`
}

// Decoded is a key or a value as its schema reads it.
type Decoded struct {
	Type    string `json:"type,omitempty"    enum:"avro,protobuf,json"`
	Text    string `json:"text,omitempty"    doc:"JSON. It is text here, so that a reader's own parser rounds no number."`
	Problem string `json:"problem,omitempty" doc:"Why it could not be decoded."`
}

// Edit is what a replay sent in place of the letter's own parts. Those that it sent unchanged are left out.
type Edit struct {
	Value      *wire.Bytes    `json:"value,omitempty"`
	Key        *wire.Bytes    `json:"key,omitempty"`
	RemovedKey bool           `json:"removedKey,omitempty"`
	Headers    *[]wire.Header `json:"headers,omitempty" nullable:"false"`
}

func editOf(own, sent letter.Record) (edit Edit) {
	if !letter.SameBytes(own.Value, sent.Value) {
		edit.Value = wire.BytesOf(sent.Value)
	}
	if !letter.SameBytes(own.Key, sent.Key) {
		edit.Key, edit.RemovedKey = wire.BytesOf(sent.Key), sent.Key == nil
	}
	if sent.Headers != nil {
		edit.Headers = new(wire.HeadersOf(sent.Headers))
	}
	return edit
}

// Event is one entry of a letter's history.
type Event struct {
	At     time.Time   `json:"at"`
	Event  string      `json:"event"             enum:"failed,replayed,replay-failed,lease-expired,returned,dropped,restored"`
	By     string      `json:"by,omitempty"`
	Reason string      `json:"reason,omitempty"`
	Replay int         `json:"replay,omitempty"  doc:"The number in the redrive-id header."`
	To     *wire.Place `json:"to,omitempty"      doc:"Where the replay was sent."`
	Job    int64       `json:"job,omitempty"`
	Edit
	Note    string        `json:"note,omitempty" doc:"What had to be left off or renamed for the destination."`
	Error   string        `json:"error,omitempty"   doc:"Why it could not be."`
	Source  *wire.Place   `json:"source,omitempty"  doc:"Where the returning dead letter was read."`
	Failure *wire.Failure `json:"failure,omitempty" doc:"How it failed, when the letter has failed in several ways and this is the first time in this one."`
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
	whole := Letter{LetterSummary: describe(l), Headers: wire.HeadersOf(l.Record.Headers)}
	for i, h := range l.Record.Headers {
		if n, isNumber := format.BinaryNumber(h); isNumber {
			whole.Headers[i].Number = strconv.FormatInt(n, 10)
		}
	}
	whole.Key, whole.Value = wire.BytesOf(l.Record.Key), wire.BytesOf(l.Record.Value)
	whole.Envelope = wire.BytesOf(l.Envelope)
	shown := 0
	for _, e := range l.History() {
		event := Event{
			At: e.At.Time(), Event: string(e.Kind), By: e.By, Reason: e.Reason,
			Replay: e.ReplayNumber, Job: l.JobOf(e), To: placeOf(e.To), Error: e.Error, Note: e.Note, Source: placeOf(e.Source),
		}
		if e.Edit > 0 && !l.Damaged {
			event.Edit = editOf(l.Record, l.Edit(e.Edit))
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
		ID: int64(l.ID), UUID: l.UUID, State: string(l.State), Group: l.Group, Title: fingerprint.TitleOfGroup(l.Group, l.Failure()),
		Replays: l.Replays, Attempts: l.Attempts(),
		Source: wire.PlaceOf(l.Source), Origin: *wire.OriginOf(l.Origin), Failure: failureOf(l.Failure()), Format: l.Format, Problem: l.Problem,
		Tombstone: l.Record.Value == nil && !l.Damaged,
		FailedAt:  l.FailedAt.Time(), CreatedAt: l.FirstStoredAt().Time(), UpdatedAt: l.UpdatedAt().Time(),
	}
	if l.Link != nil {
		s.LinkedTo = int64(l.Link.ID)
	}
	if id, found := format.SchemaID(l.Record.Value); found {
		s.SchemaID = int64(id)
	}
	return s
}

func placeOf(p *letter.Place) *wire.Place {
	if p == nil {
		return nil
	}
	return new(wire.PlaceOf(*p))
}

func failureOf(f letter.Failure) *wire.Failure {
	if f == (letter.Failure{}) {
		return nil
	}
	return &wire.Failure{Type: f.Type, Message: f.Message, Cause: fingerprint.RootCause(f).String(), Stack: f.Stack}
}
