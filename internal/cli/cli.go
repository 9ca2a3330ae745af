// Package cli is the redrive command.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

type commands struct {
	Serve serve `cmd:"" help:"Collect dead letters, and serve the API."`
}

// Main runs the command and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)

	forgetEmptyVariables()
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(&commands{}, kong.Name("redrive"), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Description("Redrive collects dead letters, shows what broke, and replays them exactly.\n\nTry it: redrive serve --demo"))
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "redrive: %v\nRun redrive --help for the commands and flags.\n", err)
		return exitUsage
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "redrive: %v\n", err)
		return exitFailed
	}
	return 0
}

// forgetEmptyVariables makes REDRIVE_X= mean "not set", which is what a Compose file or a chart means by it.
func forgetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "REDRIVE_") {
			_ = os.Unsetenv(name)
		}
	}
}
