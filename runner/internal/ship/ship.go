// Package ship forwards the journal to the operator's receivers, at least once
// and in order, and serves metrics.
//
// It is set up by the operator's forwarding.yaml alone. Each receiver has a
// courier that reads the journal from a durable cursor, so the journal is the
// only queue, and a receiver that is slow or dead costs a decision nothing.
package ship

import (
	"context"
	"crypto/tls"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

// farewell is how long a supervisor that leaves waits for its last records to go.
const farewell = 2 * time.Second

// A Shipper runs what the settings ask for. It is safe for concurrent use.
type Shipper struct {
	journal    *store.Journal
	home, path string
	pace       pace
	counters   *counters

	// reloading orders changes. It is taken before mu.
	reloading sync.Mutex
	text      string
	settings  settings
	stop      func(patience time.Duration)
	server    *server
	closed    bool

	mu       sync.Mutex
	couriers []*courier
	state    runner.Forwarding
}

// Start begins with the settings in dir. [Shipper.Status] tells of a fault in them.
func Start(journal *store.Journal, home, dir string) *Shipper {
	return start(journal, home, dir, usualPace)
}

func start(journal *store.Journal, home, dir string, pace pace) *Shipper {
	s := &Shipper{journal: journal, home: home, path: filepath.Join(dir, FileName), pace: pace, stop: func(time.Duration) {}}
	_ = s.Reload() // the status keeps it
	return s
}

// Reload takes up the settings, if they have changed. If they are at fault it
// says why, and the last good ones stay.
func (s *Shipper) Reload() error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if s.closed {
		return nil
	}
	text, err := readSettings(s.path)
	if err == nil && text != s.text {
		var next settings
		if next, err = parseSettings(s.path, text); err == nil {
			s.text, s.settings = text, next
			s.hire()
		}
	}
	var state runner.Forwarding
	if err != nil {
		state.Error = runner.AsError(err).Message + "; " + runner.AsError(err).Hint
	}
	if err := s.serve(); err != nil {
		state.MetricsError = store.Text(err.Error())
	} else if s.server != nil {
		state.Metrics = "http://" + s.server.listener.Addr().String() + "/metrics"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = state
	return err
}

// hire replaces the couriers.
func (s *Shipper) hire() {
	s.stop(0)
	host, _ := os.Hostname() // syslog has a mark for none
	ctx, cancel := context.WithCancel(context.Background())
	leaving := make(chan struct{})
	var running sync.WaitGroup
	var couriers []*courier
	for _, r := range s.settings.receivers {
		c := &courier{
			receiver: r, sender: &post{r}, journal: s.journal, policies: store.PoliciesOf(s.journal), host: host, pace: s.pace,
			path:  filepath.Join(s.home, "cursors", r.name),
			state: runner.Receiver{Name: r.name, Protocol: string(r.protocol), Address: store.Text(r.shown())},
		}
		if r.protocol == bySyslog {
			c.sender = &syslog{r, tls.NewLRUClientSessionCache(1)}
		}
		// "From now" must be fixed before the caller records anything.
		c.note(c.place(ctx))
		running.Go(func() { c.run(ctx, leaving) })
		couriers = append(couriers, c)
	}
	s.stop = func(patience time.Duration) {
		defer cancel()
		defer time.AfterFunc(patience, cancel).Stop()
		close(leaving)
		running.Wait()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.couriers = couriers
}

// Status describes the receivers and the metrics.
func (s *Shipper) Status(ctx context.Context) runner.Forwarding {
	s.mu.Lock()
	state, couriers := s.state, s.couriers
	s.mu.Unlock()
	state.Receivers = make([]runner.Receiver, len(couriers))
	for i, c := range couriers {
		state.Receivers[i] = c.status()
	}
	last, _ := s.journal.Last(ctx) // a courier meets the same fault, and shows it
	for i, r := range state.Receivers {
		state.Receivers[i].Behind = last - min(r.Through, last)
	}
	return state
}

// Unsent returns the first record that some receiver has yet to get, if there is
// one. Under settings that cannot be read, that is the first of all.
func (s *Shipper) Unsent() (seq uint64, ok bool) {
	if s.Reload() != nil {
		return 1, true
	}
	for _, r := range s.Status(context.Background()).Receivers {
		if r.Behind > 0 && (!ok || r.Through < seq) {
			seq, ok = r.Through+1, true
		}
	}
	return seq, ok
}

// Busy reports whether an idle supervisor should stay: to serve metrics, or
// until the receivers have every record.
func (s *Shipper) Busy() bool {
	_ = s.Reload() // the status keeps it
	state := s.Status(context.Background())
	return state.Metrics != "" || slices.ContainsFunc(state.Receivers, func(r runner.Receiver) bool { return r.Behind > 0 })
}

// Close gives the receivers a moment to take what is left, and stops.
func (s *Shipper) Close() {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if !s.closed {
		s.closed, s.settings = true, settings{}
		_ = s.serve() // it only closes
		s.stop(farewell)
	}
}
