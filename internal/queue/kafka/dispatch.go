package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/IBM/sarama"
)

// shipment is one batch for each of some partitions that have one leader.
type shipment map[topicPartition][]parcel

// dispatch fills in every parcel's receipt. It first tries one request for each broker, which is all
// that it usually takes, and leaves what that does not settle to each partition by itself.
func (e *Endpoint) dispatch(ctx context.Context, parcels []parcel) {
	left := shipment{}
	for _, p := range parcels {
		at := topicPartition{p.topic, p.receipt.Partition}
		left[at] = append(left[at], p)
	}
	if len(left) == 1 {
		e.produceAll(ctx, topicPartition{parcels[0].topic, parcels[0].receipt.Partition}, parcels)
		return
	}
	var sending sync.WaitGroup
	for _, shared := range e.byLeader(left) {
		maps.DeleteFunc(left, func(at topicPartition, _ []parcel) bool { return shared[at] != nil })
		sending.Go(func() {
			offsets, _ := await(ctx, func() (map[topicPartition]landing, error) { return e.produce(ctx, shared) })
			for at, parcels := range shared {
				landed, answered := offsets[at]
				code, _ := errors.AsType[sarama.KError](landed.err)
				switch {
				case answered && landed.err == nil:
					settle(parcels, landed)
				case slices.Contains(doubtfulErrors, code):
					settle(parcels, landing{err: e.explain(at.topic, landed.err)})
				default:
					sending.Go(func() { e.produceAll(ctx, at, parcels) })
				}
			}
		})
	}
	for at, parcels := range left {
		sending.Go(func() { e.produceAll(ctx, at, parcels) })
	}
	sending.Wait()
}

// byLeader gathers the partitions whose parcels make one batch, up to the size of a modest request.
func (e *Endpoint) byLeader(all shipment) map[int32]shipment {
	const maxPartitions = 16
	shipments := map[int32]shipment{}
	for at, parcels := range all {
		// The client asks the cluster for a leader that it does not know, which produceAll can give up on.
		writable, _ := e.client.WritablePartitions(at.topic)
		if !slices.Contains(writable, at.partition) || fitting(parcels) < len(parcels) {
			continue
		}
		leader, err := e.client.Leader(at.topic, at.partition)
		if err != nil || len(shipments[leader.ID()]) == maxPartitions {
			continue
		}
		if shipments[leader.ID()] == nil {
			shipments[leader.ID()] = shipment{}
		}
		shipments[leader.ID()][at] = parcels
	}
	return shipments
}
