package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/functions/consumer"
)

const (
	ordersTopic    = "orders"
	shipmentsTopic = "shipments"
)

type order struct {
	ID        int       `json:"id"`
	Customer  *customer `json:"customer"`
	Cents     int       `json:"cents"`
	Warehouse string    `json:"warehouse"`
}

type customer struct {
	Email string `json:"email"`
}

type shipment struct {
	Order     int    `json:"order"`
	Warehouse string `json:"warehouse"`
}

// Guests meet no other fault, so that repairing their orders is seen to work.
func isGuest(order int) bool { return order%4 == 0 }

// newOrder makes the shop's nth order. Some have what its consumers do not expect.
func newOrder(n int) json.RawMessage {
	switch {
	case n%17 == 0:
		return fmt.Appendf(nil, `{"id":%d,"customer":{"email":"buyer%d@example.com"},"cents":"19,99","warehouse":"north"}`, n, n)
	case isGuest(n):
		return fmt.Appendf(nil, `{"id":%d,"customer":null,"cents":%d,"warehouse":"north"}`, n, 500+n*137%9000)
	default:
		warehouse := "north"
		if n%13 == 0 {
			warehouse = "harbour"
		}
		return fmt.Appendf(nil, `{"id":%d,"customer":{"email":"buyer%d@example.com"},"cents":%d,"warehouse":%q}`, n, n, 500+n*137%9000, warehouse)
	}
}

// shop is the logic of the two consumers, and the outside services that they call.
type shop struct {
	sender           *consumer.Sender
	gateway, carrier flakyService
}

func keyOf(order int) consumer.SendOption { return consumer.WithKey(fmt.Sprintf("order-%d", order)) }

func newShop(sender *consumer.Sender) *shop {
	return &shop{
		sender:  sender,
		gateway: flakyService{every: 7, calls: map[int]int{}, fault: &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}},
		carrier: flakyService{every: 11, calls: map[int]int{}, fault: &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}},
	}
}

// bill charges for an order and has it shipped.
func (s *shop) bill(msg *message.Message) error {
	var o order
	if err := json.Unmarshal(msg.Payload, &o); err != nil {
		return consumer.Permanent(fmt.Errorf("read the order: %w", err))
	}
	// The bug that the demo is about: a guest has no customer.
	receiptTo := o.Customer.Email
	if err := s.gateway.call(o.ID); err != nil {
		return fmt.Errorf("charge %d cents to %s: payment gateway: %w", o.Cents, receiptTo, err)
	}
	ctx := msg.Context()
	_, _, err := s.sender.Send(ctx, shipmentsTopic, shipment{Order: o.ID, Warehouse: o.Warehouse}, keyOf(o.ID)).Wait(ctx)
	return err
}

var errWarehouseClosed = errors.New("the warehouse has closed")

func (s *shop) ship(msg *message.Message) error {
	var parcel shipment
	if err := json.Unmarshal(msg.Payload, &parcel); err != nil {
		return consumer.Permanent(fmt.Errorf("read the shipment: %w", err))
	}
	if parcel.Warehouse == "harbour" {
		return consumer.Permanent(fmt.Errorf("pick order %d at %s: %w", parcel.Order, parcel.Warehouse, errWarehouseClosed))
	}
	if err := s.carrier.call(parcel.Order); err != nil {
		return fmt.Errorf("book a parcel for order %d: carrier: %w", parcel.Order, err)
	}
	return nil
}

// flakyService fails for some orders for longer than their retries last, and then works.
type flakyService struct {
	every int
	fault error

	mu    sync.Mutex
	calls map[int]int
}

func (f *flakyService) call(order int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if order%f.every != 0 || isGuest(order) || f.calls[order] > retries {
		return nil
	}
	f.calls[order]++
	return f.fault
}
