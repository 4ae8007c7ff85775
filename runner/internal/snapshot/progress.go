package snapshot

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A meter counts a snapshot's work for the operator.
type meter struct {
	scanned atomic.Int64
	// built counts the bytes that are in place, of total. Total is zero during a scan.
	built, total atomic.Int64
}

// startMeter reports progress, after the first second, until stop is called.
func startMeter(report func(string)) (m *meter, stop func()) {
	m = new(meter)
	if report == nil {
		return m, func() {}
	}
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for wait := time.Second; ; wait = 250 * time.Millisecond {
			select {
			case <-done:
				return
			case <-time.After(wait):
				report(m.String())
			}
		}
	})
	return m, func() { close(done); reporter.Wait() }
}

func (m *meter) String() string {
	total := m.total.Load()
	if total == 0 {
		return fmt.Sprintf("taking a snapshot: found %d files", m.scanned.Load())
	}
	return fmt.Sprintf("taking a snapshot: %d%% of %s", min(100*m.built.Load()/total, 100), sizeText(total))
}
