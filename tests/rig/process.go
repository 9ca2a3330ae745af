package rig

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

var binaryFolder string

// Main runs a package's tests, and then removes the binary that they built.
func Main(m *testing.M) {
	var err error
	if binaryFolder, err = os.MkdirTemp("", "redrive-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryFolder)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) { return BuildProgram(binaryFolder, "redrive") })

// BuildProgram builds the binary or a Lambda function into a folder.
func BuildProgram(folder, name string) (string, error) {
	path := filepath.Join(folder, name)
	output, err := exec.Command("go", "build", "-o", path, "github.com/redrive/redrive/functions/"+name).CombinedOutput() //nolint:gosec,noctx // It ends by itself.
	if err != nil {
		return "", fmt.Errorf("build %s: %w: %s", name, err, output)
	}
	return path, nil
}

// Binary returns the path of the redrive binary.
func Binary(tb testing.TB) string {
	binary, err := build()
	require.NoError(tb, err)
	return binary
}

// Process is the redrive binary, running.
type Process struct {
	Client
	Log *Log

	command *exec.Cmd
	ended   chan struct{}
}

// Run starts the binary with a home of its own and nothing else in its environment but env.
func Run(tb testing.TB, env []string, args ...string) *Process {
	tb.Helper()
	return RunProgram(tb, Binary(tb), env, args...)
}

// RunProgram is Run for another build.
func RunProgram(tb testing.TB, binary string, env []string, args ...string) *Process {
	tb.Helper()
	p := &Process{Client: Client{TB: tb}, Log: &Log{}, ended: make(chan struct{})}
	p.command = exec.Command(binary, args...) //nolint:gosec,noctx // Kill ends it.
	p.command.Dir = tb.TempDir()
	p.command.Env = append([]string{"HOME=" + tb.TempDir(), "TMPDIR=" + tb.TempDir(), "REDRIVE_LISTEN=127.0.0.1:0"}, env...)
	p.command.Stdout = io.MultiWriter(p.Log, tb.Output())
	p.command.Stderr = p.command.Stdout
	require.NoError(tb, p.command.Start())
	go func() {
		defer close(p.ended)
		_ = p.command.Wait()
	}()
	tb.Cleanup(p.Kill)
	return p
}

var listening = regexp.MustCompile(`listening.*(http://[\d.]+:\d+)`)

// Serve runs "redrive serve", and returns once it listens.
func Serve(tb testing.TB, env []string, flags ...string) *Process {
	tb.Helper()
	return Run(tb, env, append([]string{"serve"}, flags...)...).AwaitListening()
}

// AwaitListening points the client at the process.
func (p *Process) AwaitListening() *Process {
	p.TB.Helper()
	Eventually(p.TB, "redrive to listen", func() bool {
		require.False(p.TB, p.hasEnded(), "redrive ended")
		return listening.MatchString(p.Log.String())
	})
	p.URL = listening.FindStringSubmatch(p.Log.String())[1]
	return p
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait returns the exit code.
func (p *Process) Wait() int {
	p.TB.Helper()
	Eventually(p.TB, "redrive to end", p.hasEnded)
	return p.command.ProcessState.ExitCode()
}

// Terminate asks the process to end, and returns its exit code.
func (p *Process) Terminate() int {
	p.TB.Helper()
	require.NoError(p.TB, p.command.Process.Signal(syscall.SIGTERM))
	return p.Wait()
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.command.Process.Kill()
	<-p.ended
}

// ServeDemo returns once the shop's first orders have failed.
func ServeDemo(tb testing.TB) *Process {
	tb.Helper()
	return Serve(tb, nil, "--demo").AwaitDemo()
}

// AwaitDemo waits for that.
func (p *Process) AwaitDemo() *Process {
	p.TB.Helper()
	Eventually(p.TB, "the first orders to fail", func() bool {
		groups := p.Groups("")
		return len(groups) == 5 && groups[0].Open >= 113
	})
	return p
}

// PeakMiB is the most memory that a process has had resident. It is zero off Linux.
func PeakMiB(process *os.Process) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	if match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		kibibytes, _ := strconv.Atoi(string(match[1]))
		return kibibytes >> 10
	}
	return 0
}

// PeakMiB is that of the process.
func (p *Process) PeakMiB() int { return PeakMiB(p.command.Process) }
