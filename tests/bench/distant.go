//go:build real

package main

import (
	"bytes"
	"context"
	"io"
	"net"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

const roundTrip = 2 * time.Millisecond

// delayReplies passes TCP through, and holds each byte of the server's back for a round trip. It does not limit the rate.
func delayReplies(server string) net.Listener {
	type chunk struct {
		bytes []byte
		due   time.Time
	}
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	serve := func(client net.Conn) {
		far, chunks := must(new(net.Dialer).DialContext(context.Background(), "tcp", server)), make(chan chunk, 1024)
		go func() {
			_, _ = io.Copy(far, client)
			_ = far.Close()
		}()
		go func() {
			defer close(chunks)
			buffer := make([]byte, 64<<10)
			for n, err := far.Read(buffer); err == nil; n, err = far.Read(buffer) {
				chunks <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(roundTrip)}
			}
		}()
		for c := range chunks {
			time.Sleep(time.Until(c.due))
			_, _ = client.Write(c.bytes)
		}
		_ = client.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener
}

func (b *bench) distantRedis() {
	t := newTable("Intake with a delay between Redrive and Redis", "Partitions", "Letters", "A PING takes", "On loopback", "With the delay", "Share")
	for _, partitions := range []int{1, 6} {
		topics, remove := b.fill(standardBacklog(*letters, partitions))
		var ping time.Duration
		r := inTurn(func() result { return timeIntake(b.startIntake("redis", topics), *letters) }, func() result {
			c := b.newContender(true)
			proxy := delayReplies(c.redis.Address)
			defer proxy.Close()
			probe := goredis.NewClient(&goredis.Options{Addr: proxy.Addr().String()})
			defer probe.Close()
			ping = medianOf(11, func(int) { check(probe.Ping(context.Background()).Err()) })
			return timeIntake(b.serve(c, "redis://"+proxy.Addr().String(), b.reading(topics)...), *letters)
		})
		remove()
		t.row(partitions, *letters, ping, r[0].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond))
	}
	check(t.Flush())
}
