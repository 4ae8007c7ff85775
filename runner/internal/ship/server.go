package ship

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"
)

// A server answers Prometheus.
type server struct {
	address  string
	listener net.Listener
	http     *http.Server
}

// serve starts, moves or stops the server, as the settings say.
func (s *Shipper) serve() error {
	address := s.settings.metrics
	if s.server != nil && s.server.address != address {
		s.server.listener.Close()
		s.server.http.Close()
		s.server = nil
	}
	if s.server != nil || address == "" {
		return nil
	}
	if s.counters == nil {
		last, err := s.journal.Last(context.Background())
		if err != nil {
			return err
		}
		s.counters = newCounters(last)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", s.scrape)
	web := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 16 << 10}
	s.server = &server{address, listener, web}
	go func() { _ = web.Serve(listener) }() // it ends when it is closed
	return nil
}

func (s *Shipper) scrape(w http.ResponseWriter, r *http.Request) {
	// A web page can point a name of its own at loopback.
	if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		http.Error(w, "ask for localhost, or a loopback address", http.StatusMisdirectedRequest)
		return
	}
	text, err := s.metrics(r.Context())
	if err != nil {
		http.Error(w, "the journal cannot be read; run agentgate verify", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(text) // the scraper may be gone
}
