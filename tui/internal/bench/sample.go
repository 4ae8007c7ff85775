package main

import (
	"math"
	"slices"
	"time"
)

// A trial does one piece of work, and returns how long the part that counts took.
type trial func() (time.Duration, error)

// samples are the times of one trial.
type samples []time.Duration

// interleave runs each trial once a round, so that a slow spell of the machine
// falls on a figure and its baseline alike.
func interleave(rounds int, trials ...trial) ([]samples, error) {
	all := make([]samples, len(trials))
	for range rounds {
		for i, try := range trials {
			took, err := try()
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], took)
		}
	}
	return all, nil
}

func (s samples) median() time.Duration { return s.percentile(50) }

// percentile returns the least sample that p percent do not exceed.
func (s samples) percentile(p float64) time.Duration {
	rank := int(math.Ceil(p * float64(len(s)) / 100))
	return slices.Sorted(slices.Values(s))[max(rank, 1)-1]
}

func timed(work func() error) (time.Duration, error) {
	begin := time.Now()
	err := work()
	return time.Since(begin), err
}
