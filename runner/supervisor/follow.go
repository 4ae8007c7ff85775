package supervisor

import (
	"context"
	"sync"

	"agentgate/boundary/policy"
	"agentgate/store"
)

// A follower is an action's or a check's sandbox, which is tightened with its task.
type follower struct {
	task *live
	// seen is the task's policy as it was last followed, or nil.
	seen *policy.Policy
	// narrow returns the sandbox's rules from the task's, or why it has to end.
	narrow func(*policy.Policy) (*policy.Policy, error)
}

// followers are those of one task that are running.
type followers struct {
	mu      sync.Mutex
	updates map[*follower]func()
}

// tightening returns a value that changes when the task is tightened.
func (t *live) tightening() *policy.Policy {
	t.judge.mu.Lock()
	defer t.judge.mu.Unlock()
	return t.judge.rules
}

// follow keeps a sandbox within its task's rules until stop is called.
func (f *follower) follow(n *network, end context.CancelCauseFunc) (stop func()) {
	update := func() {
		now := f.task.tightening()
		if now == f.seen {
			return
		}
		f.seen = now
		rules, err := f.narrow(f.task.rules())
		if err != nil {
			end(halt{store.Failed, exitKilled, store.Text("it was ended, as its task was tightened: " + err.Error())})
			return
		}
		n.narrowed.Store(rules)
		n.gateway.Review()
	}
	all := &f.task.followers
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.updates == nil {
		all.updates = map[*follower]func(){}
	}
	all.updates[f] = update
	update()
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.updates, f)
	}
}

func (all *followers) update() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, update := range all.updates {
		update()
	}
}
