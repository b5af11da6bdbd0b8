// Package telemetry is how a node process shows itself to its operator: health
// routes, Prometheus metrics and OpenTelemetry export.
package telemetry

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	readyTimeout   = 2 * time.Second
	requestTimeout = 15 * time.Second
	idleTimeout    = 2 * time.Minute
	maxScrapes     = 4
)

// Check returns nil if a node can take runs, and otherwise the reason.
type Check func(context.Context) error

// Routes serves /healthz, /readyz and /metrics.
type Routes struct {
	server  *http.Server
	address net.Addr
	ready   atomic.Pointer[Check]
}

// Serve listens on the address, and answers /readyz by the check.
func Serve(address string, metrics prometheus.Gatherer, ready Check) (*Routes, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen for HTTP: %w", err)
	}
	r := &Routes{address: listener.Addr()}
	r.SetReady(ready)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", r.serveReady)
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	r.server = &http.Server{Handler: mux, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: idleTimeout}
	go r.server.Serve(listener) //nolint:errcheck // It ends only by Close.
	return r, nil
}

func (r *Routes) serveReady(w http.ResponseWriter, request *http.Request) {
	ctx, cancel := context.WithTimeout(request.Context(), readyTimeout)
	defer cancel()
	if err := (*r.ready.Load())(ctx); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// SetReady replaces the check behind /readyz.
func (r *Routes) SetReady(ready Check) { r.ready.Store(&ready) }

// URL is the base of the routes.
func (r *Routes) URL() string { return "http://" + r.address.String() }

// Close stops serving.
func (r *Routes) Close() { _ = r.server.Close() }
