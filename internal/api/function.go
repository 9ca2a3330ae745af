package api

import "github.com/redrive/redrive/internal/auth"

// Function is one of the four parts that can be deployed on their own.
type Function string

// The functions.
const (
	Ingest Function = "ingest"
	Retry  Function = "retry"
	List   Function = "list"
	Alert  Function = "alert"
)

// FunctionExtension names an operation's function in the OpenAPI document.
const FunctionExtension = "x-redrive-function"

// functionFor goes by what an operation may do, so that a new route needs no further word.
func functionFor(role auth.Role) Function {
	switch role {
	case auth.Producer:
		return Ingest
	case auth.Operator, auth.Admin:
		return Retry
	default:
		return List
	}
}

func (a *API) servedElsewhere(function Function) string {
	return "the " + string(function) + " function serves this route, and this is " + string(a.Only)
}
