package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

const (
	longPoll = 500 * time.Millisecond
	// A partition that has no room is left out of a fetch, and must not wait long for the next.
	shortPoll = 25 * time.Millisecond

	maxBatchRecords = 4096
	maxBatchBytes   = 8 << 20
	// Each record costs about this much memory besides its bytes.
	recordOverhead = 512
)

// reader keeps one fetch going to each broker and turns the answers into messages.
type reader struct {
	*generation
	stop context.CancelCauseFunc

	busy    map[int32]bool
	answers chan answer
	flow    flow
	woken   chan struct{}
}

// flow takes records from the reader to the router.
type flow interface {
	// room returns how many bytes a fetch may bring for a partition. After a zero, it wakes the reader when there is more.
	room(p *partition) int32
	// send moves the partition to reached once the deliveries and all before them are acknowledged.
	// With no deliveries it moves the partition past offsets that held no records.
	send(ctx context.Context, p *partition, deliveries []queue.Delivery, size int, reached letter.Position)
	// wait returns when every message has been acked or nacked.
	wait()
}

type answer struct {
	broker     int32
	partitions []*partition
	limit      int32
	response   *sarama.FetchResponse
	err        error
}

func newReader(g *generation, stop context.CancelCauseFunc) *reader {
	r := &reader{generation: g, stop: stop, busy: map[int32]bool{}, answers: make(chan answer), woken: make(chan struct{}, 1)}
	r.flow = g.duty.newFlow(r)
	return r
}

func (r *reader) wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

// run returns when ctx has ended and every message has been acked or nacked.
func (r *reader) run(ctx context.Context) {
	defer r.flow.wait()
	for ctx.Err() == nil {
		r.startFetches(ctx)
		select {
		case a := <-r.answers:
			r.take(ctx, a)
		case <-r.woken:
		case <-time.After(longPoll):
		case <-ctx.Done():
		}
	}
}

func (r *reader) startFetches(ctx context.Context) {
	now, poll := time.Now(), longPoll
	byLeader := map[*sarama.Broker][]*partition{}
	for _, p := range r.partitions {
		if p.fetching || now.Before(p.retryAt) || ctx.Err() != nil {
			continue
		}
		if p.room = r.flow.room(p); p.room == 0 {
			poll = shortPoll
		} else if leader, err := r.client.Leader(p.topic, p.number); err != nil {
			r.pause(p, err)
		} else if !r.busy[leader.ID()] {
			byLeader[leader] = append(byLeader[leader], p)
		}
	}
	for leader, partitions := range byLeader {
		partitions, limit := pickFetch(partitions, now)
		request := newFetchRequest(poll, limit)
		for _, p := range partitions {
			request.AddBlock(p.topic, p.number, p.next.Offset, min(p.fetchBytes(), p.room), anyLeaderEpoch)
			p.fetching, p.askedAt = true, now
		}
		r.busy[leader.ID()] = true
		go func() {
			response, err := fetch(leader, request)
			select {
			case r.answers <- answer{leader.ID(), partitions, limit, response, err}:
			case <-ctx.Done():
			}
		}()
	}
}

func (r *reader) take(ctx context.Context, a answer) {
	delete(r.busy, a.broker)
	if errors.Is(a.err, sarama.ErrDecompressedBatchTooLarge) {
		r.isolate(a.partitions)
		return
	}
	var failedTopics []string
	bytes := 0
	for _, p := range a.partitions {
		p.fetching, p.isSuspect = false, false
		err := a.err
		if err == nil {
			var size int
			size, err = r.takeBlock(ctx, p, a.response.GetBlock(p.topic, p.number))
			bytes += size
		}
		if err != nil {
			r.pause(p, err)
			failedTopics = append(failedTopics, p.topic)
		}
	}
	if len(failedTopics) > 0 {
		// The leaders may have moved. If this fails too, the next fetch says so.
		_ = r.client.RefreshMetadata(failedTopics...)
	}
	if a.err == nil {
		for _, p := range a.partitions {
			p.learn(a.response.GetBlock(p.topic, p.number), a.limit, bytes)
		}
	}
}

// isolate finds the partition whose next batch is too large, and holds that one alone.
func (r *reader) isolate(partitions []*partition) {
	for _, p := range partitions {
		if p.isSuspect {
			p.retryAt = time.Now().Add(time.Minute)
			r.log.Error("a batch unpacks to more than the limit, and holds up its partition; nothing is lost, and --max-batch-mib raises the limit",
				"topic", p.topic, "partition", p.number, "offset", p.next.Offset, "limitMiB", sarama.MaxDecompressedBatchSize>>20)
		}
		p.fetching, p.isSuspect = false, true
	}
}

func (r *reader) pause(p *partition, err error) {
	p.retryAt = time.Now().Add(retryAfter)
	if errors.Is(err, sarama.ErrTopicAuthorizationFailed) {
		r.endpoint.catalog.reconsider(p.topic)
	}
	r.log.Warn("cannot read a topic; trying again", "topic", p.topic, "error", err)
}

func (r *reader) takeBlock(ctx context.Context, p *partition, block *sarama.FetchResponseBlock) (bytes int, err error) {
	deliveries, next, err := readBlock(block, r.endpoint.place(p.topic, p.number, p.next.Offset))
	if errors.Is(err, sarama.ErrOffsetOutOfRange) {
		return 0, r.restartAtOldest(ctx, p)
	}
	if err != nil || next == p.next.Offset && p.hasBegun {
		return 0, err
	}
	for {
		count, size := 0, 0
		for count < min(len(deliveries), maxBatchRecords) && size < maxBatchBytes*5/4 {
			size += deliveries[count].Record.Size() + recordOverhead
			count++
		}
		bytes += size
		if count == len(deliveries) {
			r.send(ctx, p, deliveries, size, next)
			return bytes, nil
		}
		r.send(ctx, p, deliveries[:count], size, deliveries[count].Source.Offset)
		deliveries = deliveries[count:]
	}
}

// restartAtOldest serves both a log whose start has moved past us and one that was cut back.
func (r *reader) restartAtOldest(ctx context.Context, p *partition) error {
	oldest, err := r.client.GetOffset(p.topic, p.number, sarama.OffsetOldest)
	if err != nil {
		return err
	}
	from := p.next.Offset
	if p.stored != nil {
		from = max(from, p.stored.Offset)
	}
	// What expired before a partition was first seen was never Redrive's to keep.
	if missed := oldest - from; missed > 0 && (p.stored != nil || p.hasBegun) {
		p.next.Expired += missed
		p.next.ExpiredAt = letter.At(time.Now())
		r.log.Error("Kafka deleted records before they were read; raise the topic's retention",
			"topic", p.topic, "partition", p.number, "from", from, "offsets", missed)
	}
	r.send(ctx, p, nil, 0, oldest)
	return nil
}

func (r *reader) send(ctx context.Context, p *partition, deliveries []queue.Delivery, size int, next int64) {
	if ctx.Err() == nil {
		p.next.Offset, p.hasBegun = next, true
		r.flow.send(ctx, p, deliveries, size, p.next)
	}
}
