package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"agentgate/boundary/policy"
	"agentgate/boundary/risk"
	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// mostUnread bounds the messages from one sender that wait in an inbox.
const mostUnread = 256

// An inbox holds the messages that a live task has not yet taken.
type inbox struct {
	// sent counts the bytes of the task's own messages.
	sent atomic.Int64

	mu       sync.Mutex
	messages []store.Received
	// arrival is closed by the next message. It is nil while nobody waits.
	arrival chan struct{}
}

// put adds a message once it is recorded, so the journal has the order of delivery.
func (b *inbox) put(m store.Received, record func() error) (first bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	unread := 0
	for _, other := range b.messages {
		if other.From == m.From {
			unread++
		}
	}
	if unread >= mostUnread {
		return false, runner.Failed.Errorf("the receiver has not taken the last %d messages of this task", mostUnread).WithHint("send again when it has")
	}
	if err := record(); err != nil {
		return false, err
	}
	b.messages = append(b.messages, m)
	if b.arrival != nil {
		close(b.arrival)
		b.arrival = nil
	}
	return len(b.messages) == 1, nil
}

// take waits for the oldest message, and removes it once it is recorded.
func (b *inbox) take(ctx context.Context, record func(store.Received) error) (store.Received, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.messages) == 0 {
		if err := ctx.Err(); err != nil {
			return store.Received{}, err
		}
		if b.arrival == nil {
			b.arrival = make(chan struct{})
		}
		arrival := b.arrival
		b.mu.Unlock()
		select {
		case <-arrival:
		case <-ctx.Done():
		}
		b.mu.Lock()
	}
	m := b.messages[0]
	if err := record(m); err != nil {
		return m, err
	}
	b.messages = b.messages[1:]
	return m, nil
}

// requestMessage asks to send a message, and delivers it if that is allowed or approved.
func (s *supervisor) requestMessage(ctx context.Context, r request) (exit wire.Exit, err error) {
	t := r.task
	if err := t.checkMessage(r.Family.Text); err != nil {
		return exit, err
	}
	to, err := s.receiver(ctx, r)
	if err != nil {
		return exit, err
	}
	// The journal holds no secret, and holds exactly what is delivered.
	text := t.masks.String(string(r.Family.Text))
	pair := pairOf(t, to)
	message := store.Message{To: to.id, Pair: store.Text(pair.String()), Text: store.Text(text)}
	ruling := judgeMessage(t, to, text)
	allowed, err := s.permit(ctx, r, verdict(store.KindMessage, []string{pair.String()}, "", ruling), freezeMessage(message))
	if err != nil {
		return exit, err
	}
	if err := s.deliver(t, message, allowed); err != nil {
		return exit, errors.Join(err, s.fail(t, allowed, err))
	}
	if message.Text != r.Family.Text {
		r.say("the message was sent with its secrets masked")
	}
	return exit, nil
}

// checkMessage counts a message against the limit on what is recorded of a task.
func (t *live) checkMessage(text store.Text) error {
	const overhead = 500
	limit := t.policy.Limits().Output
	switch {
	case text == "":
		return runner.Invalid.Errorf("the message is empty")
	case len(text) > policy.LongestMessage:
		return runner.Invalid.Errorf("a message may have %d bytes, and this has %d", policy.LongestMessage, len(text)).WithHint("send it in parts")
	case t.kin.inbox.sent.Add(int64(len(text)+overhead)) > limit:
		return runner.Failed.Errorf("the task's messages have met the limit of %d recorded bytes", limit).WithHint("limits.output in the policy raises the limit")
	}
	return nil
}

// receiver finds a live task of the asker's project. It says the same of another
// project's as of none.
func (s *supervisor) receiver(ctx context.Context, r request) (*live, error) {
	t, name := r.task, string(r.Family.Task)
	if name == string(policy.Parent) {
		if name = t.setup.Parent.String(); name == "" {
			return nil, runner.NotFound.Errorf("this task has no parent").WithHint("name the receiver by its id or its name")
		}
	}
	task, err := s.journal.Task(ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	switch to := s.liveTask(task.ID); {
	case to == nil || task.Project != t.setup.Project:
		return nil, runner.NotFound.Errorf("no task %q is running in this project", shorten(name, 100)).
			WithHint("name a running task by its id or its name, or write parent")
	case to == t:
		return nil, runner.Invalid.Errorf("%s is this task", t.id).WithHint("name another")
	default:
		return to, nil
	}
}

func pairOf(from, to *live) policy.Pair {
	pair := policy.Pair{From: policy.Party{Name: from.setup.Name}, To: policy.Party{Name: to.setup.Name}}
	switch {
	case to.setup.Parent == from.id:
		pair.From.Kin, pair.To.Kin = policy.Parent, policy.Child
	case from.setup.Parent == to.id:
		pair.From.Kin, pair.To.Kin = policy.Child, policy.Parent
	case from.setup.Parent != 0 && from.setup.Parent == to.setup.Parent:
		pair.From.Kin, pair.To.Kin = policy.Sibling, policy.Sibling
	}
	return pair
}

// judgeMessage returns the stricter ruling of the two tasks' policies.
func judgeMessage(from, to *live, text string) policy.Ruling {
	pair := pairOf(from, to)
	ruling := from.rules().Message(pair, text)
	if theirs := to.rules().Message(pair, text); theirs.Verdict.Stricter(ruling.Verdict) {
		theirs.Rule += fmt.Sprintf(", in the policy of %s", to.id)
		return theirs
	}
	return ruling
}

func freezeMessage(m store.Message) store.Request {
	first, _, more := strings.Cut(strings.TrimSpace(string(m.Text)), "\n")
	if more {
		first += " …"
	}
	r := store.Request{Kind: store.KindMessage, Title: shorten(fmt.Sprintf("to %s: %s", m.To, first), 200), Message: &m}
	for _, found := range risk.OfText("the message", string(m.Text)) {
		r.Risks = append(r.Risks, store.Risk{Code: found.Code, Message: store.Text(found.Message)})
	}
	return r
}

// deliver looks at the receiver again, as it may have ended or been tightened
// while the operator read.
func (s *supervisor) deliver(from *live, m store.Message, allowed permit) error {
	to := s.liveTask(m.To)
	if to == nil || to.running.Err() != nil {
		return runner.Failed.Errorf("%s has ended, so the message was not sent", m.To)
	}
	if allowed.proposal != 0 {
		if ruling := judgeMessage(from, to, string(m.Text)); ruling.Verdict == policy.Deny {
			return runner.Failed.Errorf("the message was not sent, as it is now denied by the rule %s", ruling.Rule)
		}
	}
	first, err := to.kin.inbox.put(store.Received{From: from.id, Text: m.Text}, func() error {
		return s.journal.Append(from.id, store.ByTask, append([]store.Event{store.Sent{Message: m, Rule: allowed.rule}}, allowed.outcome()...)...)
	})
	if first {
		s.tell(to.id, store.Text(fmt.Sprintf("a message came from %s; `agentgate receive` takes it", from.id)))
	}
	return err
}

// receiveMessage hands the asker its task's oldest message.
func (s *supervisor) receiveMessage(ctx context.Context, r request) (wire.Exit, error) {
	waiting, cancel := r.patience(ctx)
	defer cancel()
	m, err := r.task.kin.inbox.take(waiting, func(m store.Received) error {
		if err := ctx.Err(); err != nil {
			return err // the asker has gone, and the next may have it
		}
		return s.journal.Append(r.task.id, store.ByTask, m)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		r.say("no message has come")
		return wire.Exit{Code: wire.ExitTimeout}, nil
	} else if err != nil {
		return wire.Exit{}, err
	}
	if out := r.conn.Writer(wire.Stdout); r.Family.JSON {
		err = json.NewEncoder(out).Encode(m)
	} else {
		r.say(store.Text("a message from " + m.From.String()))
		_, err = out.Write([]byte(m.Text))
	}
	return wire.Exit{}, err
}

func forbidsMessage(rules *policy.Policy, m *store.Message) bool {
	pair, err := policy.ParsePair(string(m.Pair))
	return err != nil || rules.Message(pair, string(m.Text)).Verdict == policy.Deny
}
