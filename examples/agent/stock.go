package main

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/fabricfleet/fabric/host"
)

// stock counts what is on the shelves.
type stock struct {
	mu    sync.Mutex
	units map[string]int
}

type delivery struct {
	Item  string `json:"item"`
	Units int    `json:"units" jsonschema:"how many to add"`
}

func newStock() *stock {
	return &stock{units: map[string]int{"beans": 40, "cups": 3, "filters": 0}}
}

func (s *stock) tools() []host.Tool {
	return []host.Tool{
		host.Func("count_stock", "Return the units in stock, by item.", s.count, host.Repeatable()),
		host.Func("restock", "Order more of an item.", s.restock),
	}
}

func (s *stock) count(context.Context, struct{}) (map[string]int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.units), nil
}

func (s *stock) restock(_ context.Context, d delivery) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, sold := s.units[d.Item]; !sold {
		return "", fmt.Errorf("the shop does not sell %q", d.Item)
	}
	s.units[d.Item] += d.Units
	return fmt.Sprintf("%s: now %d", d.Item, s.units[d.Item]), nil
}
