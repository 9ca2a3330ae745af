package client

import (
	"context"
	"fmt"

	"github.com/redrive/redrive/openapi"
)

type push struct {
	File      *string `arg:"" optional:"" help:"A file whose bytes are the value, or - for standard input."`
	Value     *string `xor:"value" placeholder:"TEXT" help:"The value."`
	Tombstone bool    `xor:"value" help:"The value is null."`
	Key       *string
	Header    []string `short:"H" sep:"none" placeholder:"NAME=VALUE" help:"A header. Repeat it for more."`

	Topic     *string `group:"Origin" short:"t" help:"Where it failed, and so where a replay goes."`
	Partition *int32  `group:"Origin"`
	Offset    *int64  `group:"Origin"`
	Service   *string `group:"Origin" help:"The consumer group."`
	Endpoint  *string `group:"Origin" placeholder:"NAME" help:"The broker, by its name in the config."`

	Error     *string `group:"Failure" placeholder:"TEXT" help:"The error's message."`
	ErrorType *string `group:"Failure" placeholder:"NAME"`
	Stack     *string `group:"Failure" placeholder:"FILE" help:"A file with the stack trace."`

	IdempotencyKey *string `placeholder:"KEY" help:"A push that repeats it makes no second letter."`
	Remote         `embed:""`
}

func (*push) Help() string {
	return `Examples:

	redrive push --topic orders --key order-1 --value '{"id": 1}' --error 'no such customer'
	redrive push order.avro --topic orders -H trace=4bf92f35`
}

func (c *push) Run(ctx context.Context, s *session) (err error) {
	body := openapi.NewLetter{
		Origin:  opt(openapi.Origin{Topic: c.Topic, Partition: c.Partition, Offset: c.Offset, Service: c.Service, Endpoint: c.Endpoint}),
		Failure: opt(openapi.Failure{Type: c.ErrorType, Message: c.Error}),
	}
	var value []byte
	switch isInFlag := c.Value != nil || c.Tombstone; {
	case isInFlag == (c.File != nil):
		return misuse("give the value in one way: a file, - for standard input, --value or --tombstone")
	case c.Value != nil:
		value = []byte(*c.Value)
	case c.File != nil:
		if value, err = s.readFile(*c.File, asBytes); err != nil {
			return err
		}
	}
	if body.Value = encoded(value); c.Key != nil {
		body.Key = encoded([]byte(*c.Key))
	}
	if c.Stack != nil {
		stack, err := s.readFile(*c.Stack, asText)
		if err != nil {
			return err
		}
		body.Failure = &openapi.Failure{Type: c.ErrorType, Message: c.Error, Stack: new(string(stack))}
	}
	if body.Headers, err = headersOf(c.Header); err != nil {
		return err
	}
	l, err := read[openapi.Letter](s.PushLetterWithBody(ctx, &openapi.PushLetterParams{IdempotencyKey: c.IdempotencyKey}, jsonType, bodyOf(body)))
	if err != nil {
		return err
	}
	return s.present(l, func() { s.Out.Line(fmt.Sprintf("Stored #%d, in group %s.", l.ID, l.Group)) })
}
