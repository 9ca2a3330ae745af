package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

const (
	sendRoute   = "POST /send/{id}"
	relayTag    = "Relay"
	ownPrefix   = "Melp-"
	keyHeader   = "Melp-Partitionkey"
	basicScheme = "basic"
)

var (
	// These are made up when a request lacks them, and are given back.
	idHeaders     = []string{"X-Request-Id", "X-Correlation-Id"}
	passedHeaders = append([]string{
		"Content-Type", "Content-Encoding", "Content-Disposition", "Content-Language", "Content-Range", "Etag", "Expires", "Traceparent", "Tracestate",
	}, idHeaders...)
)

// Sent is where a record landed.
type Sent struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

// SendError is why a record was not sent.
type SendError struct {
	Error string `json:"error"`
}

// addSend describes the route to Huma and serves it by itself: its body is any bytes, and it is a relay's hot path.
func (a *API) addSend() {
	a.mux.HandleFunc(sendRoute, a.send)

	op := operation(relayTag, "send", sendRoute, "Send a record to Kafka",
		"The body is the value. Answers once every in-sync replica has it. These headers go onto the record: "+strings.Join(passedHeaders, ", ")+
			", and each Melp-* less its prefix.\n\nNeeds what the producer's own `auth` says, and no role.")
	text := &huma.Schema{Type: huma.TypeString}
	op.Parameters = []*huma.Param{
		{Name: "id", In: "path", Required: true, Schema: text, Description: "A producer in the config."},
		{Name: "Melp-PartitionKey", In: "header", Schema: text, Description: "The record's key."},
	}
	op.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"*/*": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}}
	op.Security = []map[string][]string{{}, {bearerScheme: {}}, {basicScheme: {}}}
	op.Extensions, op.Responses = map[string]any{FunctionExtension: Ingest}, map[string]*huma.Response{}
	for status, meaning := range map[int]string{
		http.StatusOK: "The broker has the record.", http.StatusBadRequest: "There is no such producer, or the body broke off.",
		http.StatusUnauthorized: "The credentials are missing or wrong.", http.StatusForbidden: "The request comes from a page of another site.",
		http.StatusRequestEntityTooLarge: "The record is too large.", http.StatusBadGateway: "The broker refused it.",
		http.StatusServiceUnavailable: "The broker is down or did not confirm. The record may be there all the same.",
	} {
		schema := schemaFor[SendError](a)
		if status == http.StatusOK {
			schema = schemaFor[Sent](a)
		}
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: meaning, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	}
	a.OpenAPI().Components.SecuritySchemes[basicScheme] = &huma.SecurityScheme{Type: "http", Scheme: "basic", Description: "For a relay's producers alone."}
	a.OpenAPI().AddOperation(&op)
}

func (a *API) send(w http.ResponseWriter, r *http.Request) {
	for _, name := range idHeaders {
		if r.Header.Get(name) == "" {
			r.Header[name] = []string{uuid.NewString()}
		}
		w.Header()[name] = r.Header[name]
	}
	w.Header().Set("Content-Type", "application/json")
	sent, status, err := a.trySend(w, r)
	if err == nil {
		_, _ = fmt.Fprintf(w, `{"partition":%d,"offset":%d}`+"\n", sent.Partition, sent.Offset)
		return
	}
	if status >= http.StatusInternalServerError {
		a.Log.Error("a record was not sent", "producer", r.PathValue("id"), "error", err)
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(SendError{err.Error()}) //nolint:errchkjson // The caller has gone.
}

func (a *API) trySend(w http.ResponseWriter, r *http.Request) (receipt queue.Receipt, status int, err error) {
	if a.Only != "" && a.Only != Ingest {
		return receipt, http.StatusNotFound, errors.New(a.servedElsewhere(Ingest))
	}
	producer := a.Relay.Producers[r.PathValue("id")]
	if producer == nil {
		return receipt, http.StatusBadRequest, errors.New("no such output")
	}
	if err := producer.Gate.Admit(r); errors.Is(err, auth.ErrUnauthenticated) {
		w.Header().Set("WWW-Authenticate", `Bearer, Basic realm="redrive"`)
		return receipt, http.StatusUnauthorized, errors.New("the credentials are missing or wrong")
	} else if err != nil {
		return receipt, http.StatusForbidden, err
	}
	_, account := a.budget.Open(r.Context())
	defer account.Close()
	value, err := readBody(account, w, r, maxPushBytes)
	if err == nil {
		receipt = producer.Send(r.Context(), recordOfRequest(r, value))
		err = receipt.Err
	}
	switch {
	case err == nil:
		return receipt, http.StatusOK, nil
	case bodyStatus(err) != 0:
		return receipt, bodyStatus(err), err
	case errors.Is(err, queue.ErrOutage):
		return receipt, http.StatusServiceUnavailable, err
	default:
		return receipt, http.StatusBadGateway, err
	}
}

func recordOfRequest(r *http.Request, value []byte) letter.Record {
	record := letter.Record{Value: value, Headers: make([]letter.Header, 0, len(r.Header))}
	if key := r.Header.Get(keyHeader); key != "" {
		record.Key = []byte(key)
	}
	for name, values := range r.Header {
		own, isOwn := strings.CutPrefix(name, ownPrefix)
		if isOwn && own != "" && name != keyHeader || slices.Contains(passedHeaders, name) {
			for _, value := range values {
				record.Headers = append(record.Headers, letter.Header{Name: own, Value: []byte(value)})
			}
		}
	}
	slices.SortStableFunc(record.Headers, func(a, b letter.Header) int { return strings.Compare(a.Name, b.Name) })
	return record
}
