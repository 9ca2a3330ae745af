package client

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/redrive/redrive/internal/wire"
	"github.com/redrive/redrive/openapi"
)

// Selection has pointers, so that the server refuses --topic "$UNSET" and does not take it for every topic.
type Selection struct {
	State    *string `group:"Selection" enum:"open,replaying,replayed,dropped,all" help:"open (the default), replaying, replayed, dropped or all."`
	Group    *string `group:"Selection" short:"g" placeholder:"ID" help:"A root cause, from redrive groups."`
	Topic    *string `group:"Selection" short:"t" help:"The topic in which they failed."`
	Service  *string `group:"Selection" help:"The consumer group in which they failed."`
	Source   *string `group:"Selection" placeholder:"TOPIC" help:"The dead-letter topic."`
	Endpoint *string `group:"Selection" placeholder:"NAME" help:"The broker, by its name in the config."`
	Key      *string `group:"Selection" help:"The exact key."`
	Since    *moment `group:"Selection" placeholder:"TIME" help:"Failed since 2h or 7d ago, or since a time such as '2027-01-02 07:00'."`
	Until    *moment `group:"Selection" placeholder:"TIME" help:"Failed before then."`
	Q        *string `group:"Selection" short:"q" placeholder:"TEXT" help:"Text in the key, value, headers or failure."`
	Where    *string `group:"Selection" placeholder:"CEL" help:"An expression, such as 'value.amount > 100'."`
}

// moment is a time in RFC 3339. It is read from how long ago that was, or from a date, which is local unless it has a zone.
type moment string

func (m *moment) UnmarshalText(text []byte) error {
	if ago, err := wire.ParseDuration(string(text)); err == nil && ago >= 0 {
		*m = moment(time.Now().Add(-ago).Format(time.RFC3339Nano))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if at, err := time.ParseInLocation(layout, string(text), time.Local); err == nil { //nolint:gosmopolitan // The user's own zone is meant.
			*m = moment(at.Format(time.RFC3339Nano))
			return nil
		}
	}
	return errors.New("expected a length of time, such as 2h or 7d, or a time, such as '2027-01-02 07:00'")
}

// length is a length of time, as the API takes it.
type length string

func (l *length) UnmarshalText(text []byte) error {
	_, err := wire.ParseDuration(string(text))
	*l = length(text)
	return err
}

func (s *Selection) query(limit *int64, cursor *string) *openapi.ListLettersParams {
	return &openapi.ListLettersParams{
		State: (*openapi.ListLettersParamsState)(s.State), Endpoint: s.Endpoint, Source: s.Source, Topic: s.Topic, Service: s.Service, Group: s.Group,
		Since: (*string)(s.Since), Until: (*string)(s.Until), Q: s.Q, Where: s.Where, Key: s.Key, Limit: limit, Cursor: cursor,
	}
}

// as copies a selection into another of the generated types, each of which has the same fields under types of its own.
func as[T any](query *openapi.ListLettersParams) *T {
	other := new(T)
	withoutKey := *query
	withoutKey.Key = nil
	_ = json.NewDecoder(bodyOf(withoutKey)).Decode(other)
	return other
}

func (s *Selection) body() *openapi.Selection {
	body := as[openapi.Selection](s.query(nil, nil))
	body.Key = rawKey(s.Key)
	return body
}

func rawKey(key *string) json.RawMessage {
	if key == nil {
		return nil
	}
	return raw(wire.BytesOf([]byte(*key)))
}

func raw(value any) json.RawMessage {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // Only text is given.
	return encoded
}
