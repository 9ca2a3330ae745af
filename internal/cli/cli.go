// Package cli is the redrive command.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/alecthomas/kong"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// heapFloors has, for each command, how much more garbage may gather before it is collected. Redrive holds little
// and passes much through, so the collector would otherwise run all the time. A sidecar has less room.
var heapFloors = map[string]int{"serve": 48 << 20, "relay": 8 << 20}

type commands struct {
	Serve serve `cmd:"" help:"Collect dead letters, and serve the API."`
	Relay relay `cmd:"" help:"Pass records between HTTP and Kafka, as melp does. Needs no store."`
}

// Main runs the command and returns its exit code. Under the name melp, the program is the relay.
func Main(program string, args []string) int {
	if filepath.Base(program) == "melp" {
		args = append([]string{"relay"}, args...)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)

	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(&commands{}, kong.Name("redrive"), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Description("Redrive collects dead letters, shows what broke, and replays them exactly.\n\nTry it: redrive serve --demo"))
	forgetEmptyVariables(parser.Model)
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "redrive: %v\nRun redrive --help for the commands and flags.\n", err)
		return exitUsage
	}
	defer runtime.KeepAlive(make([]byte, heapFloors[command.Command()]))
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "redrive: %v\n", err)
		return exitFailed
	}
	return 0
}

// forgetEmptyVariables makes X= mean "not set" for each flag's variable, which is what a Compose file or a chart means by it.
func forgetEmptyVariables(model *kong.Application) {
	for _, command := range model.Children {
		for _, flag := range command.Flags {
			for _, name := range flag.Envs {
				if os.Getenv(name) == "" {
					_ = os.Unsetenv(name)
				}
			}
		}
	}
}
