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

	"github.com/twmb/franz-go/pkg/kfake"
)

const partitions = 3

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
		kfake.SeedTopics(partitions, ordersTopic, ordersTopic+deadLetterSuffix, shipmentsTopic, shipmentsTopic+deadLetterSuffix))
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
func (d *Demo) Guide(url string, needsToken bool) string {
	curl := "curl"
	if needsToken {
		curl += ` -H "Authorization: Bearer $REDRIVE_TOKEN"`
	}
	return fmt.Sprintf(`
A small shop is running on a Kafka broker at %[3]s, and some of its messages fail.

  Browse the API        %[1]s/docs
  Count the letters     %[2]s %[1]s/v1/stats
  See what broke        %[2]s '%[1]s/v1/letters?limit=5'
  Find one order        %[2]s '%[1]s/v1/letters?topic=orders&key=order-3'
  Read a whole letter   %[2]s %[1]s/v1/letters/1
  Replay it             %[2]s -X POST %[1]s/v1/letters/1/replay
  Drop one              %[2]s %[1]s/v1/letters/2/drop -d '{"reason": "test order"}'

A replay cures the timeouts of the payment gateway and the refused connections to the carrier.
The malformed orders, the guest orders and the closed warehouse fail again, and each comes back
to the history of its own letter. Ctrl-C stops the demo and deletes its data.

`, url, curl, d.Brokers[0])
}
