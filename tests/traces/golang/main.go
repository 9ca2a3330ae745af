// Command golang fails in several ways, and prints each failure as a line of JSON.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"time"
)

type order struct {
	number   int
	id, word string
	customer *struct{ email string }
	counts   map[string]int
}

type failure struct {
	Cause   string `json:"cause"`
	Type    string `json:"type"`
	Message string `json:"message"`
	Stack   string `json:"stack"`
}

var causes = map[string]func(order) error{
	"nil in greet": greet,
	"nil in label": label,
	"refused":      connect,
	"nil map":      func(o order) error { o.counts[o.id]++; return charge(o, 500) },
	"index":        func(o order) error { return fmt.Errorf("grade %c", o.word[o.number]) },
	"404":          func(o order) error { return charge(o, 404) },
	"503":          func(o order) error { return charge(o, 503) },
	"json":         func(o order) error { return json.Unmarshal([]byte(o.word), new(any)) },
	"int64":        func(o order) error { return json.Unmarshal([]byte(strconv.Quote(o.word)), new(int64)) },
	"float64":      func(o order) error { return json.Unmarshal([]byte(strconv.Quote(o.word)), new(float64)) },
	"number":       func(o order) error { _, err := strconv.Atoi(o.word); return err },
	"date":         func(o order) error { _, err := time.Parse(time.DateOnly, o.word); return err },
	"file":         func(o order) error { _, err := os.Stat("invoices/" + o.id + ".pdf"); return err },
}

func greet(o order) error { return fmt.Errorf("greet %s", o.customer.email) }

func label(o order) error { return fmt.Errorf("label for %s", o.customer.email) }

func charge(o order, status int) error {
	return fmt.Errorf("charge %s@example.com: status %d after %s", o.word, status, time.Duration(o.number*o.number)*time.Microsecond)
}

func connect(order) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if err := listener.Close(); err != nil {
		return err
	}
	_, err = new(net.Dialer).DialContext(context.Background(), "tcp", listener.Addr().String())
	return err
}

func deliver(step func(order) error, o order) (f failure) {
	defer func() {
		if value := recover(); value != nil {
			f = failure{Type: "panic", Message: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	return failure{Message: fmt.Errorf("handle order %s: %w", o.id, step(o)).Error()}
}

func main() {
	for cause, step := range causes {
		for round, word := range os.Args[1:] {
			id := make([]byte, 8)
			rand.Read(id)
			f := deliver(step, order{number: 17 + 431*round, id: fmt.Sprintf("%x", id), word: word})
			f.Cause = cause
			if err := json.NewEncoder(os.Stdout).Encode(f); err != nil {
				log.Fatal(err)
			}
		}
	}
}
