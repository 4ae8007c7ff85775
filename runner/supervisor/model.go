package supervisor

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"agentgate/boundary/credential"
	"agentgate/boundary/gateway"
	"agentgate/boundary/policy"
	"agentgate/runner/internal/agent"
	"agentgate/runner/internal/usage"
	"agentgate/store"
)

// A modelWatch tells the operator at once when an agent's model API fails it.
// Left to itself, an agent would try again in silence for minutes.
type modelWatch struct {
	gateway.Secrets
	s *supervisor
	// task is nil if it has no model.
	task *live

	mu sync.Mutex
	// last is the trouble since the last whole reply, if any, and rejections counts those of the key.
	last       agent.Trouble
	rejections int
	told       map[string]bool
}

// watchModel puts a watch on the requests of a task that is an agent.
func (s *supervisor) watchModel(t *live, next gateway.Secrets) gateway.Secrets {
	if t.agent == nil || t.agent.Route.Base.URL == "" {
		return next
	}
	t.model.Secrets, t.model.s, t.model.task, t.model.told = next, s, t, map[string]bool{}
	return &t.model
}

// hasModelAt reports whether a host is that of the agent's model API.
func (a *agentPlan) hasModelAt(host string) bool {
	return a != nil && a.Route.Base.Host() == host
}

// tellsOf reports whether the watch has told of a connection's failure.
func (w *modelWatch) tellsOf(e gateway.Entry) bool {
	return w.task != nil && w.task.agent.Route.Base.Holds(e.To) && e.To.Method == http.MethodPost && e.Status != http.StatusForbidden
}

func (w *modelWatch) RoundTrip(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	const mostRead = 16 << 10
	route := w.task.agent.Route
	port, _ := strconv.Atoi(cmp.Or(r.URL.Port(), map[string]string{"http": "80", "https": "443"}[r.URL.Scheme])) // the gateway has read it
	if !route.Base.Holds(policy.Destination{Host: r.URL.Hostname(), Port: port}) || r.Method != http.MethodPost {
		return w.Secrets.RoundTrip(r, next)
	}
	reply, err := w.Secrets.RoundTrip(r, next)
	refusal, _ := errors.AsType[*credential.Refusal](err)
	switch {
	case r.Context().Err() != nil, refusal != nil && refusal.Status() == http.StatusForbidden:
	case err != nil:
		w.tell(route.Unreachable(err))
	case !usage.Spends(r): // an agent expects some of its other requests to fail
	case reply.StatusCode >= http.StatusBadRequest:
		start, _ := io.ReadAll(io.LimitReader(reply.Body, mostRead)) // the agent meets the same error below
		reply.Body = watchedBody{io.MultiReader(bytes.NewReader(start), reply.Body), reply.Body, func(error) {}}
		w.tell(route.Refused(reply, start))
	default:
		w.recovered()
		reply.Body = watchedBody{reply.Body, reply.Body, func(err error) {
			if r.Context().Err() == nil {
				w.tell(route.BrokeOff(err))
			}
		}}
	}
	return reply, err
}

// A watchedBody tells of an end that is not its proper one.
type watchedBody struct {
	from io.Reader
	io.Closer
	broke func(error)
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.broke(err)
	}
	return n, err
}

func (w *modelWatch) recovered() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last, w.rejections = agent.Trouble{}, 0
}

// tell raises an alert for the first trouble of each kind. It ends a task that
// nobody is talking to if its key is no good, and cannot change while it runs.
func (w *modelWatch) tell(trouble agent.Trouble) {
	const patience = 3
	t := w.task
	trouble.Cause = w.Mask(trouble.Cause)
	w.mu.Lock()
	if w.last = trouble; trouble.Rejected {
		w.rejections++
	}
	_, fixed := t.agent.Route.Credential.From.(credential.Env)
	hopeless, news := trouble.Rejected && (fixed || w.rejections >= patience), !w.told[trouble.Kind]
	w.told[trouble.Kind] = true
	w.mu.Unlock()
	if hopeless && (!t.hasTerminal() || t.talk.opening.batch) {
		t.halt(halt{store.Failed, 1, w.cause()})
		return
	} else if !news {
		return
	}
	next := fmt.Sprintf("%s tries again by itself if it can; `agentgate stop %s` keeps its work, and `agentgate resume %[2]s` goes on later", t.agent.Title, t.id)
	if trouble.Next != "" {
		next = fmt.Sprintf("`agentgate stop %s` keeps its work; %s, then `agentgate resume %[1]s`", t.id, trouble.Next)
	}
	report(w.s.journal.Append(t.id, store.BySupervisor, store.Alert{
		Anomaly: "model", Message: store.Text(trouble.Cause), Evidence: []store.Text{store.Text(next)}, Response: string(policy.Alert),
	}))
	t.notify("%s: %s; %s", t.id, trouble.Cause, next)
}

// cause explains a task that failed while its model API was in trouble.
func (w *modelWatch) cause() store.Text {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.last.Cause == "" {
		return ""
	}
	next := fmt.Sprintf("`agentgate resume %s` goes on", w.task.id)
	if w.last.Next != "" {
		next = w.last.Next + ", then " + next
	}
	return store.Text(w.last.Cause + "; its work is kept; " + next)
}
