package rig

import (
	"bytes"
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Shell runs the binary's commands against one server.
type Shell struct {
	TB     testing.TB
	Folder string
	Env    []string
	Input  string
}

// Result is what a command did.
type Result struct {
	Code     int
	Out, Err string
}

// NewShell has a folder of its own.
func NewShell(tb testing.TB, server string) Shell {
	folder := tb.TempDir()
	return Shell{TB: tb, Folder: folder, Env: []string{"HOME=" + folder, "REDRIVE_SERVER=" + server}}
}

// Typing returns a shell whose commands get this on standard input.
func (s Shell) Typing(input string) Shell {
	s.Input = input
	return s
}

// Command prepares a command of redrive, or of another program.
func (s Shell) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.TB.Context(), Patience)
	s.TB.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...) //nolint:gosec // A test's.
	command.Dir, command.Env, command.Stdin = s.Folder, s.Env, strings.NewReader(s.Input)
	return command
}

// Capture runs a command to its end.
func (s Shell) Capture(command *exec.Cmd) Result {
	var out, errors bytes.Buffer
	command.Stdout, command.Stderr = &out, &errors
	require.NoError(s.TB, command.Start())
	_ = command.Wait()
	return Result{command.ProcessState.ExitCode(), out.String(), errors.String()}
}

// Run runs redrive.
func (s Shell) Run(args ...string) Result { return s.Capture(s.Command(Binary(s.TB), args...)) }

// OK returns the output of a command that must succeed.
func (s Shell) OK(args ...string) string {
	s.TB.Helper()
	result := s.Run(args...)
	require.Zero(s.TB, result.Code, "%v: %s%s", args, result.Out, result.Err)
	return result.Out
}

// Fails runs a command that must end with the code, and say the words.
func (s Shell) Fails(code int, words string, args ...string) {
	s.TB.Helper()
	result := s.Run(args...)
	require.Equal(s.TB, code, result.Code, "%v: %s%s", args, result.Out, result.Err)
	require.Contains(s.TB, result.Out+result.Err, words)
}
