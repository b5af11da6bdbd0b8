package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type customer struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type order struct {
	ID            string `json:"id"`
	Item          string `json:"item"`
	Cents         int    `json:"cents"`
	RefundedCents int    `json:"refundedCents"`

	customer string
	parcel   parcel
}

type parcel struct {
	Carrier  string `json:"carrier"`
	DaysLate int    `json:"daysLate" jsonschema:"0 if the parcel was on time"`
}

type shop struct {
	ledger    string
	customers []customer

	mu     sync.Mutex
	orders []order
}

func newShop(ledger string) *shop {
	return &shop{
		ledger:    ledger,
		customers: []customer{{"c1", "Harbour Cafe"}, {"c2", "Hillside Bakery"}, {"c3", "Station Kiosk"}},
		orders: []order{
			{ID: "o101", Item: "grinder", Cents: 42000, customer: "c1", parcel: parcel{"road", 0}},
			{ID: "o102", Item: "filters", Cents: 1850, customer: "c1", parcel: parcel{"post", 4}},
			{ID: "o103", Item: "scale", Cents: 6400, customer: "c2", parcel: parcel{"post", 0}},
			{ID: "o104", Item: "mixer", Cents: 89900, customer: "c2", parcel: parcel{"road", 9}},
			{ID: "o105", Item: "trays", Cents: 3200, customer: "c2", parcel: parcel{"post", 0}},
			{ID: "o106", Item: "kettle", Cents: 7500, customer: "c3", parcel: parcel{"post", 0}},
		},
	}
}

type customerList struct {
	Customers []customer `json:"customers"`
}

func (s *shop) listCustomers(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, customerList, error) {
	return nil, customerList{s.customers}, nil
}

type orderQuery struct {
	Customer string `json:"customer" jsonschema:"the customer's ID"`
}

type orderList struct {
	Orders []order `json:"orders"`
}

func (s *shop) listOrders(_ context.Context, _ *mcp.CallToolRequest, query orderQuery) (*mcp.CallToolResult, orderList, error) {
	if !slices.ContainsFunc(s.customers, func(c customer) bool { return c.ID == query.Customer }) {
		return nil, orderList{}, fmt.Errorf("there is no customer %q", query.Customer)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return nil, orderList{slices.DeleteFunc(slices.Clone(s.orders), func(o order) bool { return o.customer != query.Customer })}, nil
}

type parcelQuery struct {
	Order string `json:"order" jsonschema:"the order's ID"`
}

func (s *shop) track(_ context.Context, _ *mcp.CallToolRequest, query parcelQuery) (*mcp.CallToolResult, parcel, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, err := s.find(query.Order)
	if err != nil {
		return nil, parcel{}, err
	}
	return nil, o.parcel, nil
}

type refundRequest struct {
	Order string `json:"order" jsonschema:"the order's ID"`
	Cents int    `json:"cents"`
}

func (s *shop) refund(_ context.Context, _ *mcp.CallToolRequest, request refundRequest) (*mcp.CallToolResult, order, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, err := s.find(request.Order)
	if err != nil {
		return nil, order{}, err
	}
	if left := o.Cents - o.RefundedCents; request.Cents < 1 || request.Cents > left {
		return nil, order{}, fmt.Errorf("a refund must be positive, and order %s has %d cents left", o.ID, left)
	}
	if err := s.record(request); err != nil {
		return nil, order{}, err
	}
	o.RefundedCents += request.Cents
	return nil, *o, nil
}

func (s *shop) find(id string) (*order, error) {
	i := slices.IndexFunc(s.orders, func(o order) bool { return o.ID == id })
	if i < 0 {
		return nil, fmt.Errorf("there is no order %q", id)
	}
	return &s.orders[i], nil
}

func (s *shop) record(request refundRequest) error {
	if s.ledger == "" {
		return nil
	}
	file, err := os.OpenFile(s.ledger, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "refund %s %d\n", request.Order, request.Cents)
	return errors.Join(err, file.Close())
}
