package supervisor

import (
	"math"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

const (
	// window is the least time that a sample covers.
	window = 10 * time.Second
	// Samples are written once a finished one has waited so long, and a task in
	// which nothing changes writes once in longestSample.
	sampleDelay   = time.Minute
	longestSample = time.Hour
)

// A sampler turns the engine's readings into few records. It has no clock of its
// own, so it wakes nothing.
type sampler struct {
	write func(store.Sampled)
	// last is when the reading before this one came.
	last time.Time
	// open gathers the current window. steady grows while windows are like its first, model.
	open, steady, model store.Sample
	finished            []store.Sample
}

func (s *sampler) add(now time.Time, u runner.Usage) {
	reading := sampleOf(u)
	reading.Time, reading.Span = s.last.UTC(), max(now.Sub(s.last), 1)
	if s.last, s.open = now, joinSamples(s.open, reading); s.open.Span < window {
		return
	}
	s.closeWindow()
	if s.steady.Span >= longestSample {
		s.close()
	} else if len(s.finished) > 0 && now.Sub(s.finished[0].Time.Add(s.finished[0].Span)) >= sampleDelay {
		s.flush()
	}
}

func (s *sampler) closeWindow() {
	if s.steady.Span > 0 && !alike(s.model, s.open) {
		s.finish()
	}
	if s.steady.Span == 0 {
		s.model = s.open
	}
	s.steady, s.open = joinSamples(s.steady, s.open), store.Sample{}
}

func (s *sampler) finish() {
	if s.steady.Span > 0 {
		s.steady.CPUs = math.Round(s.steady.CPUs*1000) / 1000
		s.finished, s.steady = append(s.finished, s.steady), store.Sample{}
	}
}

// close writes all that it holds.
func (s *sampler) close() {
	if s.open.Span > 0 {
		s.closeWindow()
	}
	s.finish()
	s.flush()
}

func (s *sampler) flush() {
	if len(s.finished) > 0 {
		s.write(store.Sampled{Samples: s.finished})
		s.finished = nil
	}
}

// joinSamples returns the sample that covers a and then b.
func joinSamples(a, b store.Sample) store.Sample {
	if a.Span == 0 {
		return b
	}
	span := a.Span + b.Span
	return store.Sample{
		Time: a.Time, Span: span, CPUs: (a.CPUs*a.Span.Seconds() + b.CPUs*b.Span.Seconds()) / span.Seconds(),
		Memory: max(a.Memory, b.Memory), Processes: max(a.Processes, b.Processes), Disk: max(a.Disk, b.Disk), Traffic: b.Traffic,
	}
}

// alike allows each figure a tenth, and what an idle agent's timers and collector do.
func alike(a, b store.Sample) bool {
	const mebibyte = 1 << 20
	near := func(a, b, noise int64) bool { return max(a-b, b-a) <= max(a/10, noise) }
	return math.Abs(a.CPUs-b.CPUs) <= max(a.CPUs/10, 0.05) && near(a.Memory, b.Memory, 16*mebibyte) &&
		near(a.Processes, b.Processes, 2) && near(a.Disk, b.Disk, mebibyte) && near(0, b.Traffic-a.Traffic, mebibyte)
}
