// Package cli is the redrive command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	kongcompletion "github.com/jotaen/kong-completion"

	"github.com/redrive/redrive/internal/cli/client"
	"github.com/redrive/redrive/internal/terminal"
)

const description = `Redrive collects dead letters, shows what broke, and replays them exactly.

Try it: redrive serve --demo

Exit codes: 1 failed; 2 wrong use; 3 a job paused, or left letters behind; 4 not allowed; 5 Redrive or its store is down.`

// heapFloors has, for each command, how much more garbage may gather before it is collected. Redrive holds little
// and passes much through, so the collector would otherwise run all the time. A sidecar has less room.
var heapFloors = map[string]int{"serve": 48 << 20, "relay": 8 << 20}

type commands struct {
	Serve serve        `cmd:"" group:"Run" help:"Collect dead letters, and serve the dashboard and the API."`
	Relay relay        `cmd:"" group:"Run" help:"Pass records between HTTP and Kafka, as melp does. Needs no store."`
	Check checkCommand `cmd:"" group:"Run" help:"Test the config, the store, the brokers and their permissions."`

	client.Commands `embed:""`

	Completion kongcompletion.Completion `cmd:"" group:"Shell" help:"Show how to turn on completion in bash, zsh or fish."`
	Version    kong.VersionFlag          `help:"Show the version."`
}

// version is the module's, which Go takes from the tag or the commit that it builds.
func version() string {
	if info, found := debug.ReadBuildInfo(); found {
		return info.Main.Version
	}
	return "unknown"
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
	console := client.Console{In: os.Stdin, Out: terminal.Open(os.Stdout), Err: terminal.Open(os.Stderr)}
	parser := kong.Must(&commands{}, kong.Name("redrive"), kong.Description(description), kong.Vars{"version": "redrive " + version()},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(console), kong.TypeMapper(reflect.TypeFor[string](), kong.MapperFunc(exactText)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	forgetEmptyVariables(parser.Model)
	kongcompletion.Register(parser)
	command, err := parser.Parse(args)
	if err != nil {
		help := "redrive"
		if mistake, found := errors.AsType[*kong.ParseError](err); found && mistake.Context != nil && mistake.Context.Selected() != nil {
			help = strings.Join(strings.Fields(mistake.Context.Selected().FullPath())[:2], " ")
		}
		complain(console.Err, fmt.Errorf("%w\nRun %s --help to see what it takes", err, help))
		return client.ExitUsage
	}
	defer runtime.KeepAlive(make([]byte, heapFloors[command.Command()]))
	if err := command.Run(); err != nil {
		complain(console.Err, err)
		return client.ExitCode(err)
	}
	return 0
}

// exactText keeps bytes that are not UTF-8, as in a key or a file's name. kong would replace them.
func exactText(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	target.SetString(fmt.Sprint(token.Value))
	return err
}

// complain escapes the error, which may quote a topic, a consumer or a file.
func complain(out *terminal.Output, err error) {
	first, rest, hasMore := strings.Cut(err.Error(), "\n")
	if out.Line(terminal.Red.Of("redrive: "), first); hasMore {
		out.Block(rest, nil)
	}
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
