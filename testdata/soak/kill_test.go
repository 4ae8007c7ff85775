package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agentgate/store"
)

// agent asks without end. Each command leaves its own line in the file $1, outside
// the sandbox, and each change adds, rewrites and deletes files.
const agent = `
for asker in a b; do
	(n=0; while :; do n=$((n+1)); agentgate request -- sh -c 'echo "$1" >>"$0"' "$1" "$0$asker$n"; done) &
done
mkdir -p "round$0"; cd "round$0"
n=0
while :; do
	n=$((n+1))
	for file in a b c d e f; do echo "$n" >"$file"; done
	rm -f only*; echo "new in $n" >"only$n"
	agentgate propose
done`

// An answer is a decision or an undo for which a command exited 0.
type answer struct {
	proposal store.ProposalID
	digest   store.Digest
	state    store.ProposalState
}

// An operator decides whatever waits, several at a time.
type operator struct {
	*rig
	killed   atomic.Bool
	answered atomic.Int64
	// acting counts the approvals and undos that are under way.
	acting atomic.Int64

	mu      sync.Mutex
	answers []answer
}

// TestKills kills the supervisor at a random moment in a stream of decisions, and
// now and then the next one as it recovers.
func TestKills(t *testing.T) {
	o := &operator{rig: newRig(t)}
	marks, copies, recoveries := filepath.Join(o.work, "marks"), o.collect(), 0
	o.check(os.WriteFile(marks, nil, 0o600))
	for round, random := range o.rounds(200) {
		o.run("run", "-d", "--", "sh", "-c", agent, strconv.Itoa(round), marks)
		twice := random.IntN(3) == 0
		o.decideUntilKill(o.status().PID, twice, random)
		if twice && o.killInRecovery(random) {
			recoveries++
		}
		tasks := ask[[]store.Task](o.rig, "ls")
		sum := o.audit(marks)
		for _, task := range tasks {
			if task.State.Live() {
				t.Errorf("%s is %s after the kill", task.ID, task.State)
			} else if len(task.Pending) == 0 {
				o.run("rm", task.ID.String())
			}
		}
		t.Logf("kill %d, and %d in recovery: %d answers acknowledged; %s", round, recoveries, len(o.answers), sum)
	}
	for _, record := range o.records() {
		o.await(fmt.Sprintf("record %d to be forwarded", record.Seq), func() bool {
			_, ok := copies.Load(record.Hash)
			return ok
		})
	}
}

// decideUntilKill may kill the clients too, as one of them would start the next supervisor.
func (o *operator) decideUntilKill(supervisor int, clientsToo bool, random *rand.Rand) {
	const hands = 3
	ctx, killClients := context.WithCancel(o.Context())
	defer killClients()
	o.killed.Store(false)
	goal := o.answered.Load() + random.Int64N(12)
	var deciding sync.WaitGroup
	defer deciding.Wait()
	defer o.killed.Store(true)
	for range hands {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		deciding.Go(func() {
			for !o.killed.Load() && !o.Failed() {
				o.decide(ctx, own)
			}
		})
	}
	o.await("decisions", func() bool { return o.answered.Load() >= goal || o.Failed() })
	pause := 100 * time.Millisecond
	// Most moments fall between decisions, so two kills in three are aimed just after a write.
	if random.IntN(3) > 0 {
		o.awaitWrite()
		pause = 8 * time.Millisecond
	}
	time.Sleep(time.Duration(random.Int64N(int64(pause))))
	o.killed.Store(true)
	o.check(syscall.Kill(supervisor, syscall.SIGKILL))
	if clientsToo {
		killClients()
	}
}

// awaitWrite returns at a write to the journal while an approval or an undo is under way.
func (o *operator) awaitWrite() {
	var last time.Time
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		info, err := os.Stat(filepath.Join(o.home, store.FileName))
		o.check(err)
		if !last.IsZero() && info.ModTime().After(last) && o.acting.Load() > 0 {
			return
		}
		last = info.ModTime()
	}
}

func (o *operator) decide(ctx context.Context, random *rand.Rand) {
	var pending []store.Proposal
	if out, ok := o.attempt(ctx, "pending", "--json"); !ok || json.Unmarshal(out, &pending) != nil || len(pending) == 0 {
		return
	}
	p := pending[random.IntN(len(pending))]
	if random.IntN(4) == 0 {
		o.answer(ctx, p, store.Denied, "deny", p.ID.String())
	} else if o.answer(ctx, p, store.Approved, "approve", p.ID.String(), "--digest", p.Digest.String()) && p.Change != nil && random.IntN(4) == 0 {
		o.answer(ctx, p, store.Undone, "undo", p.ID.String())
	}
}

func (o *operator) answer(ctx context.Context, p store.Proposal, state store.ProposalState, args ...string) bool {
	if state != store.Denied {
		o.acting.Add(1)
		defer o.acting.Add(-1)
	}
	_, ok := o.attempt(ctx, args...)
	if ok {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.answers = append(o.answers, answer{p.ID, p.Digest, state})
		o.answered.Add(1)
	}
	return ok
}

// attempt lets a command lose a race with another hand, or fail by the kill.
func (o *operator) attempt(ctx context.Context, args ...string) (stdout []byte, ok bool) {
	const failed, conflict = 1, 3
	if o.killed.Load() {
		return nil, false
	}
	stdout, code, err := o.try(ctx, args...)
	if err != nil && ctx.Err() == nil && code != conflict && (code != failed || !o.killed.Load()) {
		o.Error(err)
	}
	return stdout, err == nil
}

// killInRecovery reports whether there was a supervisor to kill. A command that
// was under way may have started one first, and this one then leaves by itself.
func (o *operator) killInRecovery(random *rand.Rand) bool {
	supervisor := o.command(o.Context(), "__supervisor", o.home)
	o.check(supervisor.Start())
	defer time.AfterFunc(time.Duration(random.Int64N(int64(400*time.Millisecond))), func() { _ = supervisor.Process.Kill() }).Stop()
	err := supervisor.Wait()
	if supervisor.ProcessState.Exited() {
		o.check(err)
	}
	return err != nil
}
