package wire

import "testing"

// A pager or a paused task can hold a stream for hours. The multiplexer pools its
// timers, so it cannot be run on a test's clock.
func TestNoClockEndsAStream(t *testing.T) {
	config := MuxConfig()
	if config.StreamCloseTimeout != 0 {
		t.Errorf("what is unread of a closed stream is dropped after %v", config.StreamCloseTimeout)
	}
	if config.StreamOpenTimeout != 0 || config.EnableKeepAlive {
		t.Error("a paused guest is taken for a dead one")
	}
}
