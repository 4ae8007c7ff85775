package ship

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

var quick = pace{gather: time.Millisecond, retry: time.Millisecond, longestRetry: 20 * time.Millisecond, answer: 30 * time.Second}

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	os.Exit(m.Run())
}

// A rig is a home with a journal, in which task t1 has begun.
type rig struct {
	*testing.T
	home    string
	journal *store.Journal
	shipper *Shipper
	pace    pace
}

var firstPolicy = store.Sum([]byte("the first policy"))

func newRig(t *testing.T) *rig {
	r := &rig{T: t, home: t.TempDir(), pace: quick}
	r.openJournal()
	return r
}

func (r *rig) openJournal() {
	journal, err := store.Open(r.home)
	r.check(err)
	r.Cleanup(func() { journal.Close() })
	r.journal = journal
	r.add(store.Created{Setup: store.Setup{Policy: store.Policy{Digest: firstPolicy}}})
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	r.check(os.WriteFile(filepath.Join(r.home, name), []byte(text), 0o600))
}

// start begins a shipper, as a new supervisor would, with one receiver.
func (r *rig) start(receiver ...string) {
	r.write(FileName, "receivers:\n  siem:\n    "+strings.Join(receiver, "\n    "))
	r.restart()
	r.check(r.shipper.Reload())
}

func (r *rig) restart() {
	if r.shipper != nil {
		r.shipper.Close()
	}
	r.shipper = start(r.journal, r.home, r.home, r.pace)
	r.Cleanup(r.shipper.Close)
}

func (r *rig) add(events ...store.Event) {
	r.Helper()
	r.check(r.journal.Append(1, store.Operator("ada"), events...))
}

func (r *rig) notices(n int) { r.add(slices.Repeat([]store.Event{store.Notice{Text: "hello"}}, n)...) }

func (r *rig) state() runner.Receiver { return r.shipper.Status(r.Context()).Receivers[0] }

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s", what)
		}
	}
}

func (r *rig) awaitDelivery() {
	r.Helper()
	r.await("the delivery", func() bool { s := r.state(); return s.Behind == 0 && s.Error == "" })
}

func (r *rig) awaitFailure(cause string) {
	r.Helper()
	r.await("the failure "+cause, func() bool { s := r.state(); return s.Error != "" && strings.Contains(string(s.Error), cause) })
}

// A got is a message as a receiver reads it.
type got struct {
	Seq                      int
	Text, Host, Type, Policy string
	Cut                      bool
	Event                    json.RawMessage
}

type inbox struct {
	mu       sync.Mutex
	messages []got
}

func (in *inbox) put(messages ...got) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages = append(in.messages, messages...)
}

func (in *inbox) take() []got {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.messages
	in.messages = nil
	return taken
}

// expect fails unless the messages are exactly those from first to last, in order.
func (r *rig) expect(messages []got, first, last int) {
	r.Helper()
	for i, m := range messages {
		if m.Seq != first+i {
			r.Fatalf("message %d is record %d, want %d", i, m.Seq, first+i)
		}
	}
	if len(messages) != last-first+1 {
		r.Fatalf("got %d messages, want records %d to %d", len(messages), first, last)
	}
}
