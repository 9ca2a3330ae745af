// Package cloud reads and writes the queues that gocloud.dev reaches. gocloud does the polling,
// batching and acknowledging. A driver reads and writes the broker's own message, because gocloud's
// portable one escapes attributes and loses their types.
package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"slices"
	"time"

	"gocloud.dev/gcerrors"
	"gocloud.dev/pubsub"

	"github.com/redrive/redrive/internal/glob"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

// Driver is one account or broker. It connects on first use, and again after a failure.
type Driver interface {
	// Subscribe opens a source.
	Subscribe(ctx context.Context, source string) (*pubsub.Subscription, error)
	// Read returns a received message exactly, less its Source, and how to acknowledge it.
	Read(ctx context.Context, source string, msg *pubsub.Message) (delivery queue.Delivery, ack func() error)
	// Backlog checks a source, and counts what waits in it where the broker tells.
	Backlog(ctx context.Context, source string) (int64, error)

	// Topic opens a destination, and never creates it.
	Topic(ctx context.Context, name string) (Topic, error)
	// Write returns the message for a record, or says what the broker cannot carry.
	// The note says what had to be left off or renamed.
	Write(out queue.Outgoing) (msg *pubsub.Message, note string, err error)

	// IsName reports whether a text can name a queue, a topic or a subscription there.
	IsName(text string) bool
	Close() error
}

// Topic is a *pubsub.Topic, or something that lends one.
type Topic interface {
	Send(ctx context.Context, msg *pubsub.Message) error
	Shutdown(ctx context.Context) error
}

// Opener makes a driver from a gocloud.dev URL that lacks the name of a queue or topic. It does no I/O.
type Opener func(ctx context.Context, location *url.URL) (Driver, error)

// Config says what to do on one endpoint.
type Config struct {
	Name string
	// Sources are the dead-letter queues or subscriptions, by exact name.
	Sources []string
	// Destinations are the patterns that replays may go to. Empty means any.
	Destinations []string
}

// Endpoint is a queue.Target and a queue.Surveyor.
type Endpoint struct {
	Config
	Driver       Driver
	destinations glob.Set
	log          *slog.Logger
}

// NewEndpoint takes over the driver.
func NewEndpoint(config Config, driver Driver, log *slog.Logger) *Endpoint {
	return &Endpoint{Config: config, Driver: driver, destinations: glob.New(config.Destinations...), log: log.With("endpoint", config.Name)}
}

// Close ends the endpoint's connections.
func (e *Endpoint) Close() error { return e.Driver.Close() }

// NamedInPaths is for a driver that puts a name into a URL or a path, where it must stay in its place.
type NamedInPaths struct{}

var pathSegment = regexp.MustCompile(`^\w[\w.~+-]{0,254}$`)

// IsName implements Driver.
func (NamedInPaths) IsName(text string) bool { return pathSegment.MatchString(text) }

// Permits implements queue.Target.
func (e *Endpoint) Permits(name string) error {
	switch {
	case !e.Driver.IsName(name):
		return fmt.Errorf("%w: that is not the name of a queue or a topic", queue.ErrForbidden)
	case slices.Contains(e.Sources, name):
		return fmt.Errorf("%w: %s is a dead-letter queue of Redrive's, so the replay would come straight back", queue.ErrForbidden, name)
	case !e.destinations.IsEmpty() && !e.destinations.Matches(name):
		return fmt.Errorf("%w: %s is not among the destinations of endpoint %s", queue.ErrForbidden, name, e.Name)
	default:
		return nil
	}
}

const sendTimeout = 15 * time.Second

// Patience implements queue.Target.
func (*Endpoint) Patience() time.Duration { return sendTimeout + queue.StartWindow }

// Send implements queue.Target. It sends one at a time, since gocloud fails a whole batch for one
// message, and keeps no order among concurrent sends.
func (e *Endpoint) Send(ctx context.Context, records []queue.Outgoing) []queue.Receipt {
	topics, failures := map[string]Topic{}, map[string]error{}
	receipts := queue.InTurn(records, func(out queue.Outgoing) (string, error) {
		msg, note, err := e.Driver.Write(out)
		if err != nil {
			return "", fmt.Errorf("%s cannot carry this message: %w", out.Topic, err)
		}
		if topics[out.Topic] == nil && failures[out.Topic] == nil {
			topics[out.Topic], failures[out.Topic] = e.Driver.Topic(ctx, out.Topic)
		}
		if err = failures[out.Topic]; err == nil {
			err = topics[out.Topic].Send(ctx, msg)
		}
		if err == nil {
			return note, nil
		}
		if ctx.Err() != nil || gcerrors.Code(err) == gcerrors.ResourceExhausted {
			err = queue.Outage(err)
		}
		return "", fmt.Errorf("send to %s: %w", out.Topic, err)
	})
	for _, topic := range topics {
		if topic != nil {
			// Every send has had its answer.
			_ = topic.Shutdown(ctx)
		}
	}
	return receipts
}

// Survey implements queue.Surveyor.
func (e *Endpoint) Survey(ctx context.Context, _ map[string]letter.Position) ([]queue.SourceStatus, error) {
	statuses := make([]queue.SourceStatus, len(e.Sources))
	for i, source := range e.Sources {
		lag, err := e.Driver.Backlog(ctx, source)
		if statuses[i] = (queue.SourceStatus{Topic: source, Lag: lag}); err != nil {
			statuses[i].Problem = err.Error()
		}
	}
	return statuses, nil
}

// Health returns an error when none of the sources can be reached.
func (e *Endpoint) Health(ctx context.Context) (err error) {
	for _, source := range e.Sources {
		if _, err = e.Driver.Backlog(ctx, source); err == nil {
			break
		}
	}
	return err
}
