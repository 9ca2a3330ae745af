// Package lambda runs one function on AWS Lambda. Events go to the same router and the same HTTP API
// as in the binary, and all of their work is done before the invocation returns.
package lambda

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	awslambda "github.com/aws/aws-lambda-go/lambda"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	_ "gocloud.dev/blob/s3blob" // The one kind of archive on Lambda.

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/app"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/cloud/aws"
	"github.com/redrive/redrive/internal/router"
)

// Work stops this long before the deadline, or a third of the time if that is less, so that a send
// or a write that has begun can end and be recorded.
const windDown = 20 * time.Second

// mappedTopicsVariable lists, with spaces, the topics that have event source mappings.
const mappedTopicsVariable = "REDRIVE_MAPPED_TOPICS"

// Start runs the function with the settings in the environment, and does not return.
func Start(function api.Function) {
	handler, err := fromEnvironment(function)
	if err != nil {
		log.Fatalf("redrive: %v", err)
	}
	awslambda.Start(handler)
}

func fromEnvironment(function api.Function) (*Handler, error) {
	flags, err := config.FlagsFromEnvironment()
	if secret := os.Getenv(secretVariable); err == nil && secret != "" {
		flags.ConfigText, err = readSecret(context.Background(), secret)
	}
	if err != nil {
		return nil, err
	}
	cfg, err := flags.Load()
	if err != nil {
		return nil, err
	}
	cfg.Log.Format = cmp.Or(cfg.Log.Format, "json")
	logger, err := config.NewLogger(cfg.Log, os.Stderr)
	if err != nil {
		return nil, err
	}
	return New(context.Background(), function, &cfg, logger)
}

// Handler is a lambda.Handler. It is safe for concurrent use.
type Handler struct {
	function api.Function
	app      *app.App
	// http is built on first use, so that queue events and schedules start sooner.
	http func() *api.API

	// records has an inlet for each endpoint, since each cluster has its own poison topic.
	records map[string]*router.Inlet
	ticks   *router.Inlet
	stop    func() error
}

// New builds a function. Its router waits for events until Close.
func New(ctx context.Context, function api.Function, cfg *config.Config, logger *slog.Logger) (*Handler, error) {
	built, err := app.New(ctx, cfg, app.Options{
		Log: logger, Openers: aws.Openers, IsDelivered: true, DeliveredTopics: strings.Fields(os.Getenv(mappedTopicsVariable)),
	})
	if err != nil {
		return nil, err
	}
	built.Only, built.MaxResponseBytes = function, maxResponseBytes
	h := &Handler{function: function, app: built, http: sync.OnceValue(func() *api.API { return api.New(built.Functions) }), ticks: router.NewInlet()}
	shared, err := h.newRouter()
	if err != nil {
		return nil, errors.Join(err, built.Close())
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() { ended <- shared.Run(running) }()
	h.stop = func() error {
		cancel()
		return <-ended
	}
	return h, nil
}

func (h *Handler) newRouter() (*router.Router, error) {
	shared, err := router.New(h.app.Log)
	if err != nil {
		return nil, err
	}
	shared.AddTick(string(h.function), h.ticks, h.app.PassOf(h.function))

	h.records = map[string]*router.Inlet{}
	add := func(name string, poison message.Publisher) {
		h.records[name] = router.NewInlet()
		err = errors.Join(err, shared.AddQueue("ingest/"+name, h.records[name], h.app.Ingest, poison))
	}
	for name, cluster := range h.app.Clusters {
		add(name, cluster.NewPoisonPublisher())
	}
	for name := range h.app.Clouds {
		add(name, nil)
	}
	// Kafka events can be stored even where no cluster is configured to replay them to.
	if h.records[config.DefaultEndpoint] == nil {
		add(config.DefaultEndpoint, nil)
	}
	return shared, err
}

// Close is for tests. On Lambda the process is frozen between events, and then ended.
func (h *Handler) Close() error { return errors.Join(h.stop(), h.app.Close()) }

// shape has the fields that tell the kinds of event apart.
type shape struct {
	EventSource    string         `json:"eventSource"`
	DetailType     string         `json:"detail-type"`
	Version        jsontext.Value `json:"version"`
	RequestContext jsontext.Value `json:"requestContext"`

	SQSRecords []struct {
		EventSource string `json:"eventSource"`
	} `json:"Records"`

	kafkaEvent
}

// Invoke implements lambda.Handler. After an error, Lambda delivers a queue's event again.
func (h *Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	if deadline, found := ctx.Deadline(); found {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(windDown, time.Until(deadline)/3)))
		defer cancel()
	}
	var event shape
	// An event that cannot be read has no shape, and its text is not for an error to quote.
	if jsonv2.Unmarshal(payload, &event, jsontext.AllowInvalidUTF8(true)) != nil {
		event = shape{}
	}
	isKafka := event.EventSource == "aws:kafka" || strings.HasSuffix(event.EventSource, "SelfManagedKafka")
	isSQS := len(event.SQSRecords) > 0 && event.SQSRecords[0].EventSource == "aws:sqs"
	switch {
	case string(event.Version) == `"2.0"` && event.RequestContext != nil:
		response, err := h.serveHTTP(ctx, payload)
		if err != nil {
			return nil, err
		}
		return json.Marshal(response)
	case event.DetailType == "Scheduled Event":
		return done(h.ticks.Feed(ctx, queue.Batch{}))
	case (isKafka || isSQS) && h.function != api.Ingest:
		return nil, fmt.Errorf("a queue's event is for the ingest function, and this is %s", h.function)
	case isKafka:
		return done(h.storeKafkaEvent(ctx, &event.kafkaEvent))
	case isSQS:
		return done(h.storeSQSEvent(ctx, payload))
	default:
		return nil, errors.New("the event is of no known shape: Redrive takes Kafka and SQS events, scheduled events, " +
			"and requests of an HTTP API or a function URL in payload format 2.0")
	}
}

// Lambda repeats a failed event by itself, and waiting out an outage here would be paid for.
const maxStoreWait = 5 * time.Second

func (h *Handler) store(ctx context.Context, endpoint string, deliveries []queue.Delivery) error {
	ctx, cancel := context.WithTimeout(ctx, maxStoreWait)
	defer cancel()
	if err := h.records[endpoint].Feed(ctx, queue.Batch{Deliveries: deliveries}); err != nil {
		return fmt.Errorf("the event was not stored; the log says why: %w", err)
	}
	return nil
}

func done(err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return []byte("null"), nil
}
