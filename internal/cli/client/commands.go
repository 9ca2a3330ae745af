// Package client is the commands that call a running Redrive. They know only its public API.
package client

import "errors"

// Commands are for kong.
type Commands struct {
	Groups groups `cmd:"" group:"Look" help:"Show what broke, as a few root causes."`
	Ls     ls     `cmd:"" group:"Look" help:"List letters, newest first."`
	Show   show   `cmd:"" group:"Look" help:"Show one letter."`
	Stats  stats  `cmd:"" group:"Look" help:"Count letters, and show each source's lag."`
	Audit  audit  `cmd:"" group:"Look" help:"Show who did what, and why."`
	Rules  rules  `cmd:"" group:"Look" help:"Show the rules of automatic recovery, or preview one."`

	Replay  replay  `cmd:"" group:"Act" help:"Send letters again."`
	Drop    drop    `cmd:"" group:"Act" help:"Close letters without sending them."`
	Restore restore `cmd:"" group:"Act" help:"Open dropped letters again."`
	Purge   purge   `cmd:"" group:"Act" help:"Delete replayed or dropped letters for good."`
	Jobs    jobs    `cmd:"" group:"Act" help:"List, watch, pause and cancel bulk work."`
	Alerts  alerts  `cmd:"" group:"Act" help:"List, acknowledge and mute alerts."`

	Push   push          `cmd:"" group:"Move" help:"Add a dead letter."`
	Export export        `cmd:"" group:"Move" help:"Write letters as JSON Lines, with nothing lost."`
	Import importCommand `cmd:"" group:"Move" help:"Read an export or an archive."`
}

// The exit codes, besides 0.
const (
	ExitFailed      = 1
	ExitUsage       = 2
	ExitUnfinished  = 3
	ExitDenied      = 4
	ExitUnavailable = 5
)

type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func misuse(text string) error { return exitError{errors.New(text), ExitUsage} }

// ExitCode tells a script what kind of error it was.
func ExitCode(err error) int {
	if known, found := errors.AsType[exitError](err); found {
		return known.code
	}
	return ExitFailed
}
