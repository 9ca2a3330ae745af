//go:build real

package servers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Broker is one of a Kafka cluster that its user may kill and start again.
type Broker struct {
	ID      int32
	Address string
	// Lanes are further listeners, each behind a proxy. A client that starts in one lane stays in it.
	Lanes []*Proxy

	folder  string
	jars    string
	process *exec.Cmd
}

// StartKafkaCluster starts three brokers, from the jars that servers.sh fetched. They answer some seconds later.
func StartKafkaCluster(tb testing.TB, lanes int) []*Broker {
	brokers, controllers, voters := make([]*Broker, 3), make([]string, 3), make([]string, 3)
	for i := range brokers {
		controllers[i], _ = FreePort(tb)
		voters[i] = fmt.Sprintf("%d@%s", i+1, controllers[i])
	}
	var starting sync.WaitGroup
	for i := range brokers {
		b := &Broker{ID: int32(i + 1), folder: tb.TempDir(), jars: filepath.Join(Env(tb, "REDRIVE_TEST_DIR"), "kafka-jars", "*")}
		b.Address, _ = FreePort(tb)
		listeners, advertised, protocols := "OWN://"+b.Address, "OWN://"+b.Address, "OWN:PLAINTEXT,CONTROLLER:PLAINTEXT"
		for lane := range lanes {
			address, _ := FreePort(tb)
			proxy, err := NewProxy(address)
			require.NoError(tb, err)
			tb.Cleanup(proxy.Close)
			b.Lanes = append(b.Lanes, proxy)
			listeners, advertised = fmt.Sprintf("%s,L%d://%s", listeners, lane, address), fmt.Sprintf("%s,L%d://%s", advertised, lane, proxy.Address)
			protocols += fmt.Sprintf(",L%d:PLAINTEXT", lane)
		}
		require.NoError(tb, os.WriteFile(filepath.Join(b.folder, "kafka.conf"), fmt.Appendf(nil, brokerSettings,
			b.ID, b.folder, strings.Join(voters, ","), listeners, controllers[i], advertised, protocols), 0o600))
		brokers[i] = b
		tb.Cleanup(b.Kill)
		starting.Go(func() {
			output, err := b.java("kafka.tools.StorageTool", "format", "--config", "kafka.conf", "--cluster-id", "cmVkcml2ZS10ZXN0cy0wMg").CombinedOutput()
			if assert.NoError(tb, err, "%s", output) {
				assert.NoError(tb, b.Start())
			}
		})
	}
	starting.Wait()
	return brokers
}

const brokerSettings = `process.roles=broker,controller
node.id=%d
log.dirs=%s/data
controller.quorum.voters=%s
controller.listener.names=CONTROLLER
listeners=%s,CONTROLLER://%s
advertised.listeners=%s
listener.security.protocol.map=%s
inter.broker.listener.name=OWN
num.network.threads=1
num.io.threads=4
min.insync.replicas=2
offsets.topic.num.partitions=2
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=5000
leader.imbalance.check.interval.seconds=10
`

func (b *Broker) java(args ...string) *exec.Cmd {
	command := exec.Command("java", append([]string{ //nolint:gosec,noctx // Kill ends it.
		"-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", b.jars,
	}, args...)...)
	command.Dir = b.folder
	return command
}

// Start does not wait.
func (b *Broker) Start() error {
	b.process = b.java("kafka.Kafka", "kafka.conf")
	return b.process.Start()
}

// Kill ends the broker as a crash would.
func (b *Broker) Kill() {
	if b.process != nil {
		_ = b.process.Process.Kill()
		_ = b.process.Wait()
	}
}
