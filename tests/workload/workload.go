// Package workload makes dead letters for tests and benchmarks. The same number gives the same record.
package workload

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Causes is the number of different failures in the standard workload.
const Causes = 20

const wrapper = "org.springframework.kafka.listener.ListenerExecutionFailedException"

// Failure is how a Spring listener failed.
type Failure struct {
	Topic     string
	Partition int32
	Offset    int64
	Group     string
	Cause     string
	Message   string
	Stack     string
}

// Headers returns what Spring's recoverer adds to a dead letter.
func (f Failure) Headers() []kgo.RecordHeader {
	header := func(name string, value []byte) kgo.RecordHeader {
		return kgo.RecordHeader{Key: "kafka_dlt-" + name, Value: value}
	}
	return []kgo.RecordHeader{
		header("exception-fqcn", []byte(wrapper)),
		header("exception-cause-fqcn", []byte(f.Cause)),
		header("exception-message", []byte("Listener failed; "+f.Message)),
		header("exception-stacktrace", []byte(f.Stack)),
		header("original-topic", []byte(f.Topic)),
		header("original-partition", binary.BigEndian.AppendUint32(nil, uint32(f.Partition))), //nolint:gosec // The same bits.
		header("original-offset", binary.BigEndian.AppendUint64(nil, uint64(f.Offset))),       //nolint:gosec // The same bits.
		header("original-timestamp", binary.BigEndian.AppendUint64(nil, 1798873198000)),
		header("original-timestamp-type", []byte("CreateTime")),
		header("original-consumer-group", []byte(f.Group)),
	}
}

var (
	exceptions = []string{"java.net.SocketTimeoutException", "java.lang.IllegalStateException", "java.sql.SQLException", "java.io.IOException"}
	steps      = []string{"Payment", "Tax", "Stock", "Invoice", "Loyalty"}
	products   = []string{"kettle", "lamp", "notebook", "charger", "blanket", "bottle", "speaker", "backpack", "pan", "helmet", "mirror"}
	cities     = []string{"Lisbon", "Oslo", "Graz", "Leeds", "Porto", "Ghent", "Turin", "Lyon", "Brno"}
)

// StandardFailure has a trace of about 2 KiB. As in real ones, its message names the order.
func StandardFailure(n int) Failure {
	cause := n % Causes
	f := Failure{
		Topic: "orders", Partition: int32(n % 6), Offset: int64(n), Group: "billing", //nolint:gosec // Below 6.
		Cause: exceptions[cause%len(exceptions)],
	}
	step := steps[cause/len(exceptions)]
	f.Message = fmt.Sprintf("%s failed for order %d", step, n)
	f.Stack = wrapper + ": Listener failed\n" + containerFrames +
		fmt.Sprintf("Caused by: %s: %s\n\tat com.example.shop.%[3]sClient.call(%[3]sClient.java:%d)\n", f.Cause, f.Message, step, 40+cause) +
		"\tat com.example.shop.OrderListener.onOrder(OrderListener.java:31)\n\t... 10 more\n"
	return f
}

var containerFrames = func() string {
	var frames strings.Builder
	for i, method := range []string{
		"decorateException", "doInvokeOnMessage", "invokeOnMessage", "doInvokeRecordListener", "doInvokeWithRecords",
		"invokeRecordListener", "invokeListener", "invokeIfHaveRecords", "pollAndInvoke", "poll", "observe", "run",
	} {
		fmt.Fprintf(&frames, "\tat org.springframework.kafka.listener.KafkaMessageListenerContainer$ListenerConsumer.%s(KafkaMessageListenerContainer.java:%d)\n",
			method, 2990-137*i)
	}
	return frames.String() + "\tat java.base/java.lang.Thread.run(Thread.java:840)\n"
}()

// Order is JSON of the given size, give or take a line item.
func Order(n, size int) []byte {
	random := rand.New(rand.NewPCG(uint64(n), 1)) //nolint:gosec // Seeded on purpose.
	order := fmt.Appendf(nil, `{"id":%d,"customer":"%016x","city":%q,"placedAt":"2027-01-%02dT%02d:%02d:%02dZ","items":[`,
		n, random.Uint64(), cities[random.IntN(len(cities))], 1+random.IntN(28), random.IntN(24), random.IntN(60), random.IntN(60))
	for len(order) < size-50 {
		order = fmt.Appendf(order, `{"sku":"%012x","name":%q,"quantity":%d,"price":%d.%02d,"lot":"%08x"},`,
			random.Uint64()>>16, products[random.IntN(len(products))], 1+random.IntN(9), random.IntN(400), random.IntN(100), random.Uint32())
	}
	return append(order, `null]}`...)
}

// Standard is the nth record of the standard workload: a Spring dead letter with a key of its own
// and 1 KiB of JSON.
func Standard(n int) *kgo.Record {
	return &kgo.Record{Key: fmt.Appendf(nil, "order-%d", n), Value: Order(n, 1024), Headers: StandardFailure(n).Headers()}
}
