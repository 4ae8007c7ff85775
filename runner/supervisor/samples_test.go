package supervisor

import (
	"math"
	"testing"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

// sampled returns the records of a task that gives a reading each second.
func sampled(t *testing.T, seconds int, at func(second int) runner.Usage) (records []store.Sampled, samples []store.Sample) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	s := sampler{last: start, write: func(e store.Sampled) { records, samples = append(records, e), append(samples, e.Samples...) }}
	for second := range seconds {
		s.add(start.Add(time.Duration(second+1)*time.Second), at(second))
	}
	s.close()
	end := start
	for _, sample := range samples {
		if !sample.Time.Equal(end) {
			t.Errorf("a sample starts at %s, and the one before ends at %s", sample.Time, end)
		}
		end = sample.Time.Add(sample.Span)
	}
	if got := end.Sub(start); got != time.Duration(seconds)*time.Second {
		t.Errorf("the samples cover %s of %d s", got, seconds)
	}
	return records, samples
}

func TestAnIdleTaskWritesOnceAnHour(t *testing.T) {
	records, _ := sampled(t, 8*3600, func(second int) runner.Usage {
		return runner.Usage{CPUs: float64(second%7) / 200, Memory: 300<<20 + int64(second%50)<<18, Processes: 9 + int64(second%2), Traffic: int64(second)}
	})
	if len(records) != 8 {
		t.Errorf("%d records in 8 hours", len(records))
	}
}

func TestABusyTaskKeepsItsPeaksAndItsTotal(t *testing.T) {
	records, samples := sampled(t, 605, func(second int) runner.Usage {
		u := runner.Usage{CPUs: float64(second / 10 % 2), Memory: 1 << 20}
		if second == 333 {
			u.Memory = 1 << 30
		}
		return u
	})
	cpu, peaks := 0.0, 0
	for _, sample := range samples {
		if cpu += sample.CPUs * sample.Span.Seconds(); sample.Memory == 1<<30 && sample.Span == window {
			peaks++
		}
	}
	if math.Abs(cpu-300) > 0.1 || peaks != 1 || len(records) < 8 || len(records) > 11 {
		t.Errorf("%g CPU seconds and %d peaks in %d records", cpu, peaks, len(records))
	}
	if records, _ := sampled(t, 0, nil); len(records) > 0 {
		t.Errorf("with no reading: %v", records)
	}
}
