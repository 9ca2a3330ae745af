package service_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/redrive/redrive/functions/service"
)

// A program mounts Redrive on its own server, and decides what a retry does.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	folder, _ := os.MkdirTemp("", "redrive-example-")
	defer os.RemoveAll(folder)

	redrive, err := service.New(ctx, service.Config{
		Store:  "sqlite://" + folder + "/redrive.db",
		Routes: []service.Route{{To: service.Destination{Endpoint: "mine"}}},
	}, service.WithRetrier("mine", service.RetrierFunc(func(_ context.Context, l service.Letter) error {
		fmt.Printf("retrying letter %d: %s\n", l.ID, l.Value)
		return nil
	})))
	if err != nil {
		panic(err)
	}
	ended := make(chan error)
	go func() { ended <- redrive.Run(ctx) }()

	mux := http.NewServeMux()
	mux.Handle("/redrive/", http.StripPrefix("/redrive", redrive.Handler()))
	server := httptest.NewServer(mux)
	defer server.Close()

	for _, route := range []string{"/v1/letters", "/v1/letters/1/replay"} {
		body := map[string]string{"/v1/letters": `{"value": {"text": "hello"}}`}[route]
		response, err := http.Post(server.URL+"/redrive"+route, "application/json", strings.NewReader(body))
		if err != nil {
			panic(err)
		}
		response.Body.Close()
		fmt.Println(response.Status)
	}

	stop()
	log.Println("stopped:", <-ended, redrive.Close())
	// Output:
	// 201 Created
	// retrying letter 1: hello
	// 200 OK
}
