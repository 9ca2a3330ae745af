//go:build real

package faults_test

import (
	"regexp"
	"slices"
	"strings"
)

// fault is something that goes wrong. inject fails the test unless it did go wrong, and mends it. Processes that it kills are started again.
type fault struct {
	name string
	// stores names those that it is for, if it is not for all.
	stores string
	// isForEach means that even a short run has it on each of those.
	isForEach bool
	// canDuplicate means that it can come between a send and its confirmation.
	canDuplicate bool
	inject       func(*world)
}

func (f fault) fits(store string) bool { return f.stores == "" || strings.Contains(f.stores, store) }

const (
	anyRedis   = "redis cluster sentinel"
	replicated = "cluster sentinel"
	restored   = "an older backup is restored"
)

var fullRedis = fault{name: "Redis is full, and Redrive is killed meanwhile", stores: anyRedis, canDuplicate: true, inject: fillRedis}

var allFaults = []fault{
	{name: "SIGKILL before the write", canDuplicate: true, inject: killBeforeTheWrite},
	{name: "SIGKILL after the write", stores: anyRedis, canDuplicate: true, inject: func(w *world) { w.trapStore(isInsert, afterReply, w.killAll) }},
	{name: "SIGKILL before the acknowledgement", canDuplicate: true, inject: func(w *world) { w.trapKafka(offsetCommit, beforeRequest, w.killAll) }},
	{name: "SIGKILL after a claim", canDuplicate: true, inject: func(w *world) { w.trapKafka(produce, beforeRequest, w.killAll) }},
	{name: "SIGKILL after a publish", canDuplicate: true, inject: func(w *world) { w.trapKafka(produce, afterReply, w.killAll) }},
	{name: "SIGKILL of one process in the middle of a batch", canDuplicate: true, inject: killOneMidBatch},
	{name: "Redis's replies to writes are dropped", stores: anyRedis, canDuplicate: true, inject: dropStoreReplies},
	{name: "Kafka's replies to writes are dropped", canDuplicate: true, inject: dropKafkaReplies},
	{name: "a worker is frozen past its lease", canDuplicate: true, inject: freezeAWorker},
	{name: "the clocks differ", canDuplicate: true, inject: skewClocks},
	{name: "two replays, a drop and an expiry race", inject: race},
	{name: "the Kafka leader is bounced", inject: bounceLeader},
	{name: "too few replicas are in sync", inject: shrinkTheISR},
	{name: "the consumer group rebalances", inject: rebalance},
	{name: "the group's offsets are rewound", inject: rewindOffsets},
	{name: "a topic is made again", inject: recreateTopic},
	{name: "a transaction is aborted", inject: abortTransaction},
	{name: "Redis is killed, with a torn tail in its log", stores: "redis", canDuplicate: true, inject: tearTheLog},
	{name: "a primary fails over while its replica lags", stores: replicated, isForEach: true, canDuplicate: true, inject: failOver},
	{name: restored, stores: anyRedis, isForEach: true, canDuplicate: true, inject: restoreBackups},
	{name: "a shard moves to another primary", stores: "cluster", canDuplicate: true, inject: moveAShard},
	fullRedis,
	{name: "Redis is set to evict", stores: anyRedis, canDuplicate: true, inject: setToEvict},
	{name: "Redis forgets its scripts", stores: anyRedis, inject: flushScripts},
	{name: "the archive is down", inject: takeArchiveDown},
	{name: "Lambda's deadline passes, and events come twice", stores: anyRedis, inject: cutLambdaShort},
	{name: "pages of letters cannot go", inject: failIneligible},
	{name: "two notifiers, and a webhook that answers 500", inject: refuseAlerts},
	{name: "SIGKILL after an alert is sent", canDuplicate: true, inject: killAfterAlert},
}

func chosenFaults() []fault {
	return slices.DeleteFunc(slices.Clone(allFaults), func(f fault) bool { return !regexp.MustCompile(*only).MatchString(f.name) })
}
