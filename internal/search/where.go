package search

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
)

const (
	// maxExpressionLength is in characters.
	maxExpressionLength = 8192
	maxNesting          = 32
	// maxCost is for one letter, in CEL's units: about one for each step.
	maxCost = 1_000_000
	// A letter this large can pass maxCost through no fault of the expression.
	largeLetterBytes = 1 << 20
)

// ErrBadExpression means that an expression is malformed, or costs too much.
var ErrBadExpression = errors.New("where")

var errUndecided = errors.New("the expression has no answer for the letter")

type variable struct {
	kind *cel.Type
	of   func(*candidate) any
}

// The dotted names are variables and not fields, so that a mistyped one is an error and not an empty result.
var variables = func() map[string]variable {
	all := map[string]variable{
		"id":       {cel.IntType, func(c *candidate) any { return int64(c.ID) }},
		"state":    {cel.StringType, func(c *candidate) any { return string(c.State) }},
		"group":    {cel.StringType, func(c *candidate) any { return c.Group }},
		"replays":  {cel.IntType, func(c *candidate) any { return c.Replays }},
		"attempts": {cel.IntType, func(c *candidate) any { return c.Attempts() }},
		"job":      {cel.IntType, lastJob},
		"failedAt": {cel.TimestampType, func(c *candidate) any { return c.FailedAt.Time() }},
		"key":      {cel.DynType, func(c *candidate) any { return textOrNull(c.Record.Key) }},
		"text":     {cel.StringType, func(c *candidate) any { return string(c.Record.Value) }},
		"value":    {cel.DynType, valueOf},
		"headers":  {cel.MapType(cel.StringType, cel.DynType), headersOf},

		"origin.service":  {cel.StringType, func(c *candidate) any { return c.Origin.Service }},
		"failure.type":    {cel.StringType, func(c *candidate) any { return c.Failure().Type }},
		"failure.message": {cel.StringType, func(c *candidate) any { return c.Failure().Message }},
		"failure.stack":   {cel.StringType, func(c *candidate) any { return c.Failure().Stack }},
		"failure.cause":   {cel.StringType, func(c *candidate) any { return fingerprint.RootCause(c.Failure()).String() }},
	}
	for name, place := range map[string]func(*candidate) letter.Place{
		"source": func(c *candidate) letter.Place { return c.Source },
		"origin": func(c *candidate) letter.Place { return c.Origin.Place },
	} {
		all[name+".endpoint"] = variable{cel.StringType, func(c *candidate) any { return place(c).Endpoint }}
		all[name+".topic"] = variable{cel.StringType, func(c *candidate) any { return place(c).Topic }}
		all[name+".partition"] = variable{cel.IntType, func(c *candidate) any { return place(c).Partition }}
		all[name+".offset"] = variable{cel.IntType, func(c *candidate) any { return place(c).Offset }}
	}
	return all
}()

func lastJob(c *candidate) any {
	if len(c.Events) == 0 {
		return 0
	}
	return c.JobOf(c.Events[len(c.Events)-1])
}

func textOrNull(b []byte) any {
	if b == nil {
		return nil
	}
	return string(b)
}

func valueOf(c *candidate) any {
	value, err := c.parsedValue()
	if err != nil {
		return types.WrapErr(err)
	}
	return value
}

func headersOf(c *candidate) any {
	headers := make(map[string]any, len(c.Record.Headers))
	for _, h := range c.Record.Headers {
		headers[h.Name] = textOrNull(h.Value)
	}
	return headers
}

// ResolveName implements cel.Activation.
func (c *candidate) ResolveName(name string) (any, bool) {
	v, found := variables[name]
	if !found {
		return nil, false
	}
	return v.of(c), true
}

// Parent implements cel.Activation.
func (*candidate) Parent() cel.Activation { return nil }

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.ParserExpressionSizeLimit(maxExpressionLength), cel.ParserRecursionLimit(maxNesting),
		cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), ext.Strings(), cel.ClearMacros(), macros,
		cel.ASTValidators(bounds{}, cel.ValidateRegexLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateDurationLiterals()),
	}
	for name, v := range variables {
		options = append(options, cel.Variable(name, v.kind))
	}
	return cel.NewEnv(options...)
})

type expression struct {
	program cel.Program
}

func compile(text string) (*expression, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(text)
	if issues.Err() != nil {
		return nil, fmt.Errorf("%w: %s", ErrBadExpression, explain(issues.Errors()[0]))
	}
	if kind := ast.OutputType(); !kind.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("%w: the expression must be true or false, and this is a %s", ErrBadExpression, kind)
	}
	program, err := env.Program(ast, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadExpression, err)
	}
	return &expression{program}, nil
}

func explain(mistake *cel.Error) string {
	message, _, _ := strings.Cut(mistake.Message, " (in container")
	switch {
	case strings.HasPrefix(message, "undeclared reference") && !strings.Contains(message, "did you mean"):
		message += "; text needs quotes, and the variables are " + strings.Join(slices.Sorted(maps.Keys(variables)), ", ")
	case strings.Contains(message, "at: '="):
		message = "a comparison is written =="
	}
	if at := mistake.Location; at.Line() > 0 {
		return fmt.Sprintf("line %d, column %d: %s", at.Line(), at.Column()+1, message)
	}
	return message
}

func (e *expression) holds(c *candidate) (bool, error) {
	result, _, err := e.program.Eval(c)
	if _, tooCostly := errors.AsType[interpreter.EvalCancelledError](err); tooCostly && c.Size < largeLetterBytes {
		return false, fmt.Errorf("%w: the expression passed the cost limit of %d on letter %d", ErrBadExpression, maxCost, c.ID)
	}
	answer, isAnswer := result.(types.Bool)
	if !isAnswer {
		return false, errUndecided
	}
	return bool(answer), nil
}
