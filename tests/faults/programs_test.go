//go:build real

package faults_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// programs are builds of Redrive. What only a test needs is laid over the source, and so is in no other build.
type programs struct {
	// usual takes a clock's error from REDRIVE_TEST_SKEW. Only leases are judged by that clock.
	usual string
	// hasty acknowledges a record before it has stored it.
	hasty string
}

func buildPrograms(t *testing.T) programs {
	return programs{
		usual: buildWith(t, "internal/app/app.go", "Now: time.Now,", `Now: func() time.Time {
			text, _ := syscall.Getenv("REDRIVE_TEST_SKEW")
			skew, _ := time.ParseDuration(text)
			return time.Now().Add(skew)
		},`, `"strings"`, `"strings"; "syscall"`),
		hasty: buildWith(t, "internal/queue/kafka/intake.go", "\tdone := make(chan struct{})\n", "\tp.done.Store(&reached)\n\tdone := make(chan struct{})\n"),
	}
}

func buildWith(t *testing.T, file string, replacements ...string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", file))
	require.NoError(t, err)
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(source), replacements[0])
	folder := t.TempDir()
	changed, overlay, program := filepath.Join(folder, "changed.go"), filepath.Join(folder, "overlay.json"), filepath.Join(folder, "redrive")
	list, err := json.Marshal(map[string]any{"Replace": map[string]string{path: changed}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(changed, []byte(strings.NewReplacer(replacements...).Replace(string(source))), 0o600))
	require.NoError(t, os.WriteFile(overlay, list, 0o600))
	args := []string{"build", "-overlay", overlay, "-o", program}
	if own, _ := debug.ReadBuildInfo(); slices.Contains(own.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	output, err := exec.Command("go", append(args, "../../functions/redrive")...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

// process is one Redrive, which keeps its address and its log across restarts.
type process struct {
	program, address, config string
	log                      *os.File

	mu      sync.Mutex
	running *exec.Cmd
	crashes int
	// inService ends when it is frozen, as a load balancer would give up on it.
	inService atomic.Pointer[service]
}

type service struct {
	context.Context //nolint:containedctx // It ends the requests of many callers.
	end             context.CancelFunc
}

func (p *process) putInService() {
	ctx, end := context.WithCancel(context.Background())
	p.inService.Store(&service{ctx, end})
}

// start does nothing to a process that runs.
func (p *process) start(env ...string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running != nil {
		return nil
	}
	p.putInService()
	p.running = exec.Command(p.program, "serve", "--listen", p.address, "--config", p.config)
	p.running.Env, p.running.Stderr = append([]string{"AWS_EC2_METADATA_DISABLED=true"}, env...), p.log
	return p.running.Start()
}

func (p *process) signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running == nil {
		return
	}
	switch _ = p.running.Process.Signal(signal); signal { //nolint:exhaustive // The tests send no others.
	case syscall.SIGSTOP:
		p.inService.Load().end()
	case syscall.SIGCONT:
		p.putInService()
	case syscall.SIGKILL, syscall.SIGTERM:
		if _ = p.running.Wait(); p.running.ProcessState.ExitCode() > 0 {
			p.crashes++
		}
		p.running = nil
	}
}
