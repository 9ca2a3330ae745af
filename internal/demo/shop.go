package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
)

const (
	ordersTopic      = "orders"
	shipmentsTopic   = "shipments"
	deadLetterSuffix = ".DLT"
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

// newOrder makes the shop's nth order. Some have what its consumers do not expect.
func newOrder(n int) []byte {
	switch {
	case n%17 == 0:
		return fmt.Appendf(nil, `{"id":%d,"customer":{"email":"buyer%d@example.com"},"cents":"19,99","warehouse":"north"}`, n, n)
	case n%11 == 0:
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
	gateway, carrier flakyService
}

func newShop() *shop {
	return &shop{
		gateway: flakyService{every: 3, fault: &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}},
		carrier: flakyService{every: 5, fault: &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}},
	}
}

// bill charges for an order and returns its shipment.
func (s *shop) bill(payload []byte) (*shipment, error) {
	var o order
	if err := json.Unmarshal(payload, &o); err != nil {
		return nil, fmt.Errorf("read the order: %w", err)
	}
	// The bug that the demo is about: a guest has no customer.
	receiptTo := o.Customer.Email
	if err := s.gateway.call(o.ID); err != nil {
		return nil, fmt.Errorf("charge %d cents to %s: payment gateway: %w", o.Cents, receiptTo, err)
	}
	return &shipment{Order: o.ID, Warehouse: o.Warehouse}, nil
}

var errWarehouseClosed = errors.New("the warehouse has closed")

func (s *shop) ship(payload []byte) error {
	var parcel shipment
	if err := json.Unmarshal(payload, &parcel); err != nil {
		return fmt.Errorf("read the shipment: %w", err)
	}
	if parcel.Warehouse == "harbour" {
		return fmt.Errorf("pick order %d at %s: %w", parcel.Order, parcel.Warehouse, errWarehouseClosed)
	}
	if err := s.carrier.call(parcel.Order); err != nil {
		return fmt.Errorf("book a parcel for order %d: carrier: %w", parcel.Order, err)
	}
	return nil
}

// flakyService fails the first call for some orders, and works when it is called again.
type flakyService struct {
	every  int
	fault  error
	called sync.Map
}

func (f *flakyService) call(order int) error {
	if _, again := f.called.LoadOrStore(order, true); !again && order%f.every == 0 {
		return f.fault
	}
	return nil
}
