package soak

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"agentgate/store"
)

// asker makes $2 requests at once, of which one is a change, and prints the answer
// to each on a line. A command leaves its line in the file $1, and prints it with
// a variable of the `run` that began the task.
const asker = `
ask() { name=$1; shift; said=$(agentgate "$@" 2>&1); echo "$name" $? $said; }
for n in $(seq 2 "$2"); do
	ask "$0.$n" request -- sh -c 'echo "$1" >>"$0"; echo "$1 for $OWNER"' "$1" "$0.$n" &
done
echo "$0" >"$0"
ask "$0" propose
wait`

// TestCrowd has three clients race for each proposal of many tasks at once.
func TestCrowd(t *testing.T) {
	const each = 20
	o := &operator{rig: newRig(t)}
	marks, began := filepath.Join(o.work, "marks"), time.Now()
	o.check(os.WriteFile(marks, nil, 0o600))
	tasks := map[string]*job{}
	var random *rand.Rand
	for round, own := range o.rounds(50) {
		name := fmt.Sprint("job", round)
		cmd := o.command(t.Context(), "run", "--name", name, "--", "sh", "-c", asker, name, marks, strconv.Itoa(each))
		cmd.Env = append(cmd.Env, "OWNER="+name)
		tasks[name], random = o.start(cmd), own
	}
	o.run("ls")
	for count := 0; count < each*len(tasks); {
		o.await(fmt.Sprintf("more than %d proposals", count), func() bool {
			for name, task := range tasks {
				if task.ended() || task.stdout.String() != "" {
					t.Fatalf("%s waits no more:\n%s%s", name, &task.stdout, &task.stderr)
				}
			}
			time.Sleep(200 * time.Millisecond)
			before := count
			count = o.status().Pending
			return count > before
		})
	}
	pending := ask[[]store.Proposal](o.rig, "pending")
	t.Logf("%d tasks wait on %d proposals after %s; the supervisor has %s", o.status().Live, len(pending), time.Since(began).Round(time.Second), o.resident())

	began = time.Now()
	random.Shuffle(len(pending), func(i, j int) { pending[i], pending[j] = pending[j], pending[i] })
	o.race(pending, random)
	for name, task := range tasks {
		if code := o.finish(task); code != 0 {
			t.Errorf("%s exited %d: %s", name, code, &task.stderr)
		}
	}
	t.Logf("all were decided in %s; %s", time.Since(began).Round(time.Second), o.audit(marks))
	o.auditCrowd(pending, tasks)
	for name := range tasks {
		o.run("rm", name)
	}
	o.awaitNone("left behind", o.leftOver)
}

// race has each of three hands answer every proposal, in the same order.
func (o *operator) race(pending []store.Proposal, random *rand.Rand) {
	var deciding sync.WaitGroup
	for range 3 {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		deciding.Go(func() {
			for _, p := range pending {
				if own.IntN(3) == 0 {
					o.answer(o.Context(), p, store.Denied, "deny", p.ID.String(), "--reason", "not "+subject(p)+"!")
				} else {
					o.answer(o.Context(), p, store.Approved, "approve", p.ID.String(), "--digest", p.Digest.String())
				}
			}
		})
	}
	deciding.Wait()
}

// subject is the name under which asker prints the answer.
func subject(p store.Proposal) string {
	if p.Change != nil {
		return string(p.Files[0].Path)
	}
	return p.Command.Args[len(p.Command.Args)-1]
}

// auditCrowd follows each proposal from its asker to one decision, and back.
func (o *operator) auditCrowd(pending []store.Proposal, tasks map[string]*job) {
	names, decisions, winners := map[store.TaskID]string{}, map[store.ProposalID]int{}, map[store.ProposalID][]store.ProposalState{}
	for _, record := range o.records() {
		switch e := record.Event.(type) {
		case store.Created:
			names[record.Task] = e.Name
		case store.Decision:
			decisions[e.Proposal]++
		}
	}
	for _, given := range o.answers {
		winners[given.proposal] = append(winners[given.proposal], given.state)
	}
	if left := o.status().Pending; left > 0 || len(decisions) != len(pending) {
		o.Errorf("%d proposals are decided and %d pending, of %d", len(decisions), left, len(pending))
	}
	unread := map[string][]string{}
	for name, task := range tasks {
		unread[name] = slices.Collect(strings.Lines(task.stdout.String()))
	}
	for _, p := range pending {
		name, about := names[p.Task], subject(p)
		if decisions[p.ID] != 1 || len(winners[p.ID]) != 1 {
			o.Errorf("%s has %d decisions, and clients were told that it is %q", p.ID, decisions[p.ID], winners[p.ID])
			continue
		}
		if owner, _, _ := strings.Cut(about, "."); owner != name || p.Change != nil && len(p.Files) != 1 {
			o.Errorf("%s is of %s, and holds: %s", p.ID, name, p.Title)
		}
		begins, holds := about+" 0 ", about+" for "+name+"\n"
		if winners[p.ID][0] == store.Denied {
			begins, holds = about+" 126 ", "not "+about+"!"
		} else if p.Change != nil {
			holds = p.ID.String() + " "
		}
		i := slices.IndexFunc(unread[name], func(line string) bool { return strings.HasPrefix(line, begins) && strings.Contains(line, holds) })
		if i < 0 {
			o.Errorf("%s is %s, and %s was not told so:\n%s", p.ID, winners[p.ID][0], name, &tasks[name].stdout)
			continue
		}
		unread[name] = slices.Delete(unread[name], i, i+1)
	}
	for name, lines := range unread {
		if len(lines) > 0 {
			o.Errorf("%s printed what answers none of its requests: %q", name, lines)
		}
	}
}
