package supervisor

import (
	"bytes"
	"sync"
	"sync/atomic"
	"time"

	"agentgate/runner/internal/wire"
)

// A typist shares an agent's terminal with the operator.
type typist struct {
	// keys is held while either of them types, so the other's keys wait.
	keys sync.Mutex
	// entered is set while a message waits for its receipt, and no other can have been sent.
	entered atomic.Bool
	// drew is when the agent last printed, and pastes is set once it has asked for them to be marked.
	drew   atomic.Pointer[time.Time]
	pastes atomic.Bool
	// heard is set once a hook has spoken, and so the agent has started.
	heard atomic.Bool
	// explained is set once the operator knows why the feedback waits.
	explained bool
	// count is how many messages were typed.
	count int
}

// saw follows the task's output.
func (k *talk) saw(output []byte) {
	if k.opening.converses {
		k.typist.drew.Store(new(time.Now()))
		if !k.typist.pastes.Load() && bytes.Contains(output, []byte("2004h")) {
			k.typist.pastes.Store(true)
		}
	}
}

// typed follows the operator's input, which is to be sent before done is called.
func (k *talk) typed(frame wire.Frame) (done func()) {
	if !k.opening.converses || frame.Kind != wire.Stdin {
		return func() {}
	}
	k.typist.keys.Lock()
	k.update(func() { k.keyboard.Type(frame.Body) })
	return k.typist.keys.Unlock
}

// typeFeedback types what the agent is owed, if it is idle and its input box is empty.
func (s *supervisor) typeFeedback(t *live) {
	k := &t.talk
	k.mu.Lock()
	words, wanted, empty, busy := k.words, k.due || k.words != "", k.keyboard.Clear(), k.keyboard.Busy
	k.mu.Unlock()
	if !wanted || empty && busy || !empty && k.typist.explained {
		return
	}
	k.update(func() { k.due = false })
	h, err := s.history(t.running, t.id)
	if err == nil && !h.feedback.due() && words == "" {
		return
	}
	// It is looked at again after the receipt, and at the task's end.
	defer k.update(func() { k.due = true })
	if !empty {
		k.typist.explained = true
		t.notify("your feedback waits, as you may be typing to the agent: it follows your next message")
		return
	}
	var l letter
	if err == nil {
		l, err = s.compose(t.running, h.feedback.owed, words)
	}
	if report(err); err != nil || !t.awaitReady() {
		t.rest(time.Second)
		return
	}
	k.typist.keys.Lock()
	ready := k.ready()
	if ready {
		k.typist.explained = false
		t.enter(l)
	}
	k.typist.keys.Unlock()
	if ready {
		t.retryEarly()
	}
}

// retryEarly has a first message typed again if the agent was still starting, and so dropped it.
func (t *live) retryEarly() {
	const attempts = 3
	k := &t.talk
	if k.typist.count++; !k.opening.typed || k.typist.heard.Load() || k.typist.count > attempts {
		return
	}
	t.awaitQuiet(time.Now(), 2*time.Second, time.Duration(k.typist.count)*15*time.Second)
	k.update(func() {
		if !k.typist.heard.Load() {
			k.keyboard.Dropped()
		}
	})
}

func (k *talk) ready() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return !k.keyboard.Busy && k.keyboard.Clear()
}

// awaitReady waits until the agent has drawn its screen and is not paused.
func (t *live) awaitReady() bool {
	quiet, most := 300*time.Millisecond, 3*time.Second
	if !t.talk.typist.heard.Load() { // it may still be starting
		quiet, most = 2*time.Second, 20*time.Second
	}
	for t.freezer.isFrozen() || t.talk.typist.drew.Load() == nil {
		if !t.rest(100 * time.Millisecond) {
			return false
		}
	}
	return t.awaitQuiet(time.Time{}, quiet, most)
}

// awaitQuiet waits until the agent has printed something after a time and then
// nothing for a while, but no longer than most: some never stop.
func (t *live) awaitQuiet(after time.Time, quiet, most time.Duration) bool {
	for began := time.Now(); time.Since(began) < most && t.rest(20*time.Millisecond); {
		if drew := *t.talk.typist.drew.Load(); drew.After(after) && time.Since(drew) > quiet {
			break
		}
	}
	return t.running.Err() == nil
}

// enter types a letter and presses Enter until the agent takes it. Agents read
// an Enter that follows a paste closely as a part of it.
func (t *live) enter(l letter) {
	const presses, patience = 4, 1500 * time.Millisecond
	k := &t.talk
	send := func(keys []byte) {
		k.update(func() { k.keyboard.Type(keys) })
		_, _ = t.streams.Writer(wire.Stdin).Write(keys) // fails only once the command has ended
	}
	k.update(func() { k.sent = l })
	began := time.Now()
	send(l.text.Keys(k.typist.pastes.Load()))
	t.awaitQuiet(began, 200*time.Millisecond, patience)
	k.typist.entered.Store(true)
	defer k.typist.entered.Store(false)
	for range presses {
		send([]byte{'\r'})
		for pressed := time.Now(); time.Since(pressed) < patience; {
			var taken bool
			if k.update(func() { taken = k.sent.text == "" }); taken || !t.rest(10*time.Millisecond) {
				return
			}
		}
	}
}
