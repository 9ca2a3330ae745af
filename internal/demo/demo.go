// Package demo runs a broker and a small shop whose consumers really fail.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/redrive/redrive/functions/consumer"
)

const (
	partitions = 3
	// AlertsEvery is short, since nobody watches a demo for five minutes.
	AlertsEvery = 5 * time.Second
)

// Demo is a running shop.
type Demo struct {
	// Brokers and Store are for Redrive.
	Brokers []string
	Store   string

	cluster *kfake.Cluster
	folder  string
	closers []io.Closer
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start starts the broker, on loopback, and the shop.
func Start(ctx context.Context) (_ *Demo, err error) {
	d := &Demo{}
	ctx, d.stop = context.WithCancel(ctx) //nolint:gosec // Close calls it.
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Close())
		}
	}()
	if d.folder, err = os.MkdirTemp("", "redrive-demo-"); err != nil {
		return nil, err
	}
	d.cluster, err = kfake.NewCluster(kfake.NumBrokers(1),
		kfake.SeedTopics(partitions, ordersTopic, consumer.DeadLetterTopic(ordersTopic), shipmentsTopic, consumer.DeadLetterTopic(shipmentsTopic)))
	if err != nil {
		return nil, err
	}
	d.Brokers, d.Store = d.cluster.ListenAddrs(), "sqlite://"+filepath.Join(d.folder, "redrive.db")
	return d, d.openShop(ctx)
}

// Close stops everything and deletes the store.
func (d *Demo) Close() error {
	d.stop()
	d.running.Wait()
	for _, closer := range d.closers {
		// An order that the shutdown cut off is of no interest.
		_ = closer.Close()
	}
	if d.cluster != nil {
		d.cluster.Close()
	}
	return os.RemoveAll(d.folder)
}

// Guide says where to look and what to try.
func (d *Demo) Guide(url string) string {
	return fmt.Sprintf(`
A small shop is running on a Kafka broker at %[2]s, and some of its messages fail.

  The dashboard   %[1]s
  The API         %[1]s/docs
  A terminal      export REDRIVE_SERVER=%[1]s
                  redrive groups

Most of the failures are guest orders, which panic in billing. Replay them, and the canary stops
the job. Replay them with this patch, and they go through:

  {"customer": {"email": "guest@example.com"}}

A plain replay cures the timeouts of the payment gateway and the refused connections to the
carrier. Ctrl-C stops the demo and deletes its data.

`, url, d.Brokers[0])
}
