package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/docker/go-units"

	"agentgate/runner"
	"agentgate/runner/internal/conversation"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// stateFile is the task's file that holds its agent's state.
const stateFile = "agent-state"

// A keeper saves a live agent's state. One goroutine at a time uses it.
type keeper struct {
	// stamp is that of the last save, and failing is set while saves fail.
	stamp   string
	failing bool
}

func (p *plan) keepsState() bool { return p.agent != nil && len(p.agent.Conversation.State) > 0 }

func (p *plan) state() conversation.State {
	return conversation.State{Home: p.box.View.Home, Patterns: p.agent.Conversation.State, Limit: p.policy.Limits().AgentState}
}

// keepState saves an agent's state while it runs: every second, or for a large one
// so seldom that saving takes a twentieth of the time.
func (s *supervisor) keepState(t *live) {
	for pause := time.Second; t.keepsState() && t.rest(pause); {
		began := time.Now()
		s.saveState(t.running, t)
		pause = min(max(time.Second, 20*time.Since(began)), 30*time.Second)
	}
}

// closeTalk follows the command's end, when nothing writes to the state any more.
func (s *supervisor) closeTalk(t *live, exit wire.Exit, lost error) {
	if !t.keepsState() || lost != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if s.saveState(ctx, t); exit.Code == 0 && t.halted.Err() == nil {
		s.assumeTold(t)
	}
}

// saveState leaves the earlier state in place if it fails, and says so once.
func (s *supervisor) saveState(ctx context.Context, t *live) {
	const attempts = 4
	k, save := &t.talk.keeper, wire.Save{State: t.state(), Since: t.talk.keeper.stamp}
	stamp, err := "", conversation.ErrUnsettled
	for i := 0; i < attempts && errors.Is(err, conversation.ErrUnsettled); i++ {
		stamp, err = t.sandbox.SaveState(ctx, save, func(r io.Reader) error { return s.journal.PutTaskFile(t.id, stateFile, r) })
	}
	switch {
	case err == nil:
		k.stamp, k.failing = stamp, false
		return
	case k.failing || errors.Is(err, conversation.ErrUnsettled) || errors.Is(ctx.Err(), context.Canceled) || errors.Is(err, io.ErrUnexpectedEOF):
		return
	case errors.Is(err, conversation.ErrTooLarge):
		err = fmt.Errorf("it is past its limit of %s, which limits.agent_state in the policy raises", units.BytesSize(float64(save.Limit)))
	}
	k.failing = true
	s.warn(t, "the agent's conversation is not being saved, so a resume would go back to an earlier point: %s", shorten(err.Error(), 500))
}

// warn tells the operator of a live task's trouble, and records that.
func (s *supervisor) warn(t *live, format string, args ...any) {
	t.notify(format, args...)
	report(s.journal.Append(t.id, store.BySupervisor, store.Notice{Text: store.Text(fmt.Sprintf(format, args...))}))
}

// withState calls use with a task's saved state, or fails with [store.ErrNotFound].
func (s *supervisor) withState(id store.TaskID, use func(conversation.Saved) error) error {
	file, err := s.journal.TaskFile(id, stateFile)
	if err != nil {
		return err
	}
	defer file.Close()
	saved, err := conversation.ReadSaved(file)
	if err != nil {
		return err
	}
	return use(saved)
}

// restoreState puts a task's saved state into its new sandbox. Only a conversation
// that is to go on cannot do without.
func (s *supervisor) restoreState(ctx context.Context, t *live, needed bool) error {
	err := s.withState(t.id, func(saved conversation.Saved) error { return t.sandbox.RestoreState(ctx, t.state(), saved.Archive) })
	if err == nil || ctx.Err() != nil {
		return err
	}
	why := fmt.Sprintf("the saved conversation of %s cannot be restored: %s", t.id, shorten(err.Error(), 500))
	if needed {
		return runner.NotStarted.Errorf("%s", why).WithHint("its staged work is kept, and `agentgate resume %s -- sh` opens a shell on it", t.id)
	}
	t.notices = append(t.notices, why)
	return nil
}

// rest waits, and reports whether the command still runs.
func (t *live) rest(d time.Duration) bool {
	select {
	case <-t.running.Done():
		return false
	case <-time.After(d):
		return true
	}
}
