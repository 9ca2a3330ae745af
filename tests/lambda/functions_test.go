// Package lambda_test gives the four functions the events that AWS would.
package lambda_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/lambda"
	"github.com/redrive/redrive/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type object = map[string]any

const (
	auth            = "auth: {tokens: [{name: on-call, token: secret, role: admin}]}\n"
	maxPayloadBytes = 6 << 20
)

var allFunctions = []api.Function{api.Ingest, api.Retry, api.List, api.Alert}

type invoker func(ctx context.Context, event []byte) ([]byte, error)

// functions are the four, behind a gateway that routes as the template says.
type functions struct {
	rig.Client
	t       *testing.T
	invoker map[api.Function]invoker
}

func inProcess(t *testing.T, configText string) *functions {
	return deploy(t, func(function api.Function) invoker {
		cfg, err := config.Flags{ConfigText: configText}.Load()
		require.NoError(t, err)
		handler, err := lambda.New(t.Context(), function, &cfg, slog.New(slog.NewTextHandler(t.Output(), nil)))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, handler.Close()) })
		return handler.Invoke
	})
}

func deploy(t *testing.T, start func(api.Function) invoker) *functions {
	f := &functions{t: t, invoker: map[api.Function]invoker{}}
	for _, function := range allFunctions {
		f.invoker[function] = start(function)
	}
	gateway := http.NewServeMux()
	for route, function := range templateRoutes(t) {
		gateway.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) { f.forward(function, w, r) })
	}
	server := httptest.NewServer(gateway)
	t.Cleanup(server.Close)
	f.Client = rig.Client{TB: t, URL: server.URL}.With("Authorization", "Bearer secret")
	return f
}

func (f *functions) invoke(function api.Function, event []byte) error {
	_, err := f.invoker[function](f.t.Context(), event)
	return err
}

func httpEvent(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	event := events.APIGatewayV2HTTPRequest{
		Version: "2.0", RawPath: r.URL.EscapedPath(), RawQueryString: r.URL.RawQuery, Headers: map[string]string{"host": r.Host},
		Body: base64.StdEncoding.EncodeToString(body), IsBase64Encoded: true,
	}
	event.RequestContext.Stage, event.RequestContext.HTTP.Method, event.RequestContext.HTTP.SourceIP = "$default", r.Method, "192.0.2.1"
	for name, values := range r.Header {
		event.Headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	encoded, _ := json.Marshal(event) //nolint:errchkjson // All of it has a JSON form.
	return encoded
}

func (f *functions) forward(function api.Function, w http.ResponseWriter, r *http.Request) {
	payload, err := f.invoker[function](r.Context(), httpEvent(r))
	var response events.APIGatewayV2HTTPResponse
	if err != nil || len(payload) > maxPayloadBytes || json.Unmarshal(payload, &response) != nil {
		http.Error(w, "the function failed", http.StatusInternalServerError)
		return
	}
	body := []byte(response.Body)
	if response.IsBase64Encoded {
		body, _ = base64.StdEncoding.DecodeString(response.Body)
	}
	for name, value := range response.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(response.StatusCode)
	_, _ = w.Write(body) //nolint:gosec // The function's own answer.
}

// templateRoutes has "/" for the default route.
func templateRoutes(t *testing.T) map[string]api.Function {
	text, err := os.ReadFile("../../infra/template.yaml")
	require.NoError(t, err)
	var template struct {
		Resources map[string]yaml.Node `yaml:"Resources"`
	}
	require.NoError(t, yaml.Unmarshal(text, &template))
	routes := map[string]api.Function{}
	for name, node := range template.Resources {
		function, isFunction := strings.CutSuffix(name, "Function")
		if !isFunction {
			continue
		}
		var resource struct {
			Properties struct {
				Events map[string]struct {
					Type       string            `yaml:"Type"`
					Properties map[string]string `yaml:"Properties"`
				} `yaml:"Events"`
			} `yaml:"Properties"`
		}
		require.NoError(t, node.Decode(&resource))
		for _, event := range resource.Properties.Events {
			route := "/"
			if path := event.Properties["Path"]; path != "" {
				route = event.Properties["Method"] + " " + path
			}
			if event.Type == "HttpApi" {
				routes[route] = api.Function(strings.ToLower(function))
			}
		}
	}
	return routes
}

func TestTheTemplateSendsEachOperationToItsFunction(t *testing.T) {
	text, err := os.ReadFile("../../openapi/openapi.json")
	require.NoError(t, err)
	var document struct {
		Paths map[string]map[string]map[string]any `json:"paths"`
	}
	require.NoError(t, json.Unmarshal(text, &document))
	want := map[string]api.Function{"/": api.List}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			if function, _ := operation[api.FunctionExtension].(string); function != "" && function != string(api.List) {
				want[strings.ToUpper(method)+" "+path] = api.Function(function)
			}
		}
	}
	assert.Equal(t, want, templateRoutes(t))
}
