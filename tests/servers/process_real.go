//go:build real

package servers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Launch runs a server until the test ends, and returns once it listens on the address.
// Its environment has only env, a home of its own and the path.
func Launch(tb testing.TB, address string, env []string, program string, args ...string) {
	tb.Helper()
	home := tb.TempDir()
	output, err := os.Create(filepath.Join(home, "output")) //nolint:gosec // The test's own folder.
	require.NoError(tb, err)
	command := exec.Command(program, args...) //nolint:gosec,noctx // The cleanup ends it.
	command.Dir, command.Stdout, command.Stderr = home, output, output
	command.Env = append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true"}, env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(tb, command.Start())
	tb.Cleanup(func() {
		// The emulator's functions are in groups of their own, and it ends them only when it is asked to end.
		_ = command.Process.Signal(syscall.SIGTERM)
		killGroup := func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
		timer := time.AfterFunc(5*time.Second, killGroup)
		_ = command.Wait()
		timer.Stop()
		_ = output.Close()
		if text, _ := os.ReadFile(output.Name()); tb.Failed() {
			tb.Logf("%s:\n%s", program, text[max(0, len(text)-2000):])
		}
	})
	require.Eventually(tb, func() bool {
		connection, err := new(net.Dialer).DialContext(tb.Context(), "tcp", address)
		return err == nil && connection.Close() == nil
	}, 90*time.Second, 20*time.Millisecond, "%s does not listen", program)
}

// FreePort returns a loopback address that nothing listens on, and its port.
func FreePort(tb testing.TB) (address, port string) {
	address, err := FreeAddress()
	require.NoError(tb, err)
	_, port, _ = net.SplitHostPort(address)
	return address, port
}

// Moto starts an emulator of AWS, and returns the environment that leads an SDK to it alone.
func Moto(tb testing.TB) map[string]string {
	address, port := FreePort(tb)
	Launch(tb, address, nil, "moto_server", "--host", "127.0.0.1", "--port", port)
	return map[string]string{
		"AWS_ENDPOINT_URL": "http://" + address, "AWS_REGION": "eu-west-1", "AWS_DEFAULT_REGION": "eu-west-1",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true",
	}
}

// RabbitMQ starts Debian's, and returns its address.
func RabbitMQ(tb testing.TB) string {
	address, port := FreePort(tb)
	mapper, mapperPort := FreePort(tb)
	_, clusterPort := FreePort(tb)
	Launch(tb, mapper, nil, "epmd", "-address", "127.0.0.1", "-port", mapperPort)
	folder := tb.TempDir()
	Launch(tb, address, []string{
		"ERL_EPMD_PORT=" + mapperPort, "ERL_EPMD_ADDRESS=127.0.0.1", "RABBITMQ_NODENAME=test@localhost",
		"RABBITMQ_NODE_IP_ADDRESS=127.0.0.1", "RABBITMQ_NODE_PORT=" + port, "RABBITMQ_DIST_PORT=" + clusterPort,
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-kernel inet_dist_use_interface {127,0,0,1}",
		"RABBITMQ_MNESIA_BASE=" + folder, "RABBITMQ_LOG_BASE=" + folder, "RABBITMQ_ENABLED_PLUGINS_FILE=" + folder + "/plugins",
	}, "/usr/lib/rabbitmq/bin/rabbitmq-server")
	return address
}
