package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/redrive/redrive/internal/auth"
)

// RelayOptions say what a relay that runs by itself offers beside its producers.
type RelayOptions struct {
	GoMetrics, ProcessMetrics bool
	// Stop ends the process. Nil refuses that to everyone.
	Stop func()
}

// NewRelay registers the routes of a relay that has no store. Only its Relay, Checks and Log are used.
func NewRelay(functions Functions, o RelayOptions) *API {
	// With no credentials this admits only loopback, and no page of another site.
	functions.Auth = auth.New(auth.Settings{})
	a := newBare(functions)
	a.addSend()
	a.addProbes()
	a.addDocs()
	a.mux.Handle("GET /{$}", http.RedirectHandler(docsPath, http.StatusFound))

	var own []prometheus.Collector
	if o.GoMetrics {
		own = append(own, collectors.NewGoCollector())
	}
	if o.ProcessMetrics {
		own = append(own, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	a.addMetrics(public, own...)

	register(a, auth.Admin, operation(relayTag, "stop", "GET /stop", "Stop the relay", "Needs --allow-stop, and a caller on loopback."),
		func(context.Context, *struct{}) (*answer[Probe], error) {
			if o.Stop == nil {
				return nil, fmt.Errorf("%w: the relay was started without --allow-stop", auth.ErrForbidden)
			}
			o.Stop()
			return &answer[Probe]{Probe{Status: "ok"}}, nil
		})
	return a
}
