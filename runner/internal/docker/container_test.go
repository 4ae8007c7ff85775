package docker

import (
	"errors"
	"testing"
	"time"
)

func TestOnlyAPauseThatWasTooSlowIsTriedAgain(t *testing.T) {
	slow, gone := errors.New("OCI runtime pause failed: unable to freeze: unknown"), errors.New("no such container")
	for _, c := range []struct {
		limit   time.Duration
		answers []error
	}{
		{time.Hour, []error{slow, slow, nil}},
		{time.Hour, []error{slow, gone}},
		{0, []error{slow}},
	} {
		tries := 0
		err := untilFrozen(c.limit, func() error { tries++; return c.answers[tries-1] })
		if tries != len(c.answers) || !errors.Is(err, c.answers[tries-1]) {
			t.Errorf("with the answers %v: got %v after %d tries", c.answers, err, tries)
		}
	}
}
