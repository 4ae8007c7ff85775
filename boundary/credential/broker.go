package credential

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"agentgate/boundary/redact"
)

// patience bounds each call of a source.
const patience = 30 * time.Second

// Options are what a [Broker] works with.
type Options struct {
	Specs []Spec
	// Env is the operator's environment, and Project what a file is relative to.
	Env     []string
	Project string
	// Holder names the task or action in an issuer's own log.
	Holder string
	// Masker finds secrets in requests, and learns each value that is read.
	Masker *redact.Masker
	// Holds reports whether a spec may still be used. Nil means that all may.
	Holds func(name string) bool
	// Record makes an event durable. If it fails, so does what was to follow.
	Record func(Event) error
	// Ask returns nil if a request may carry secrets out, and else why not.
	// Nil lets them go.
	Ask func(context.Context, Disclosure) error
	// Approved is set for a sandbox whose command the operator has approved. It
	// may push with a credential that is neither sealed nor only for fetching.
	Approved bool
}

// A Broker holds the credentials of one sandbox. It is safe for concurrent use.
type Broker struct {
	options  Options
	operator operator
	slots    []*slot
	// life ends at Close, and so does any reading of a source.
	life context.Context
	end  context.CancelFunc

	learning sync.Mutex
	// exact masks the values that each credential has had, by its name.
	exact   map[string]redact.Exact
	cleared clearances
	bodies  budget
}

// A slot is one credential and its value, if it has been read.
type slot struct {
	Spec
	mu    sync.Mutex
	used  bool
	value *value
	// refused is the last value, if a server has turned it down.
	refused string
	// failure is the last one, which is given again for a moment, so that a
	// client that retries does not run a command in a loop.
	failure error
	failed  time.Time
	// failures counts those that were recorded.
	failures int
}

// New returns a broker, which reads nothing yet.
func New(o Options) *Broker {
	b := &Broker{options: o}
	b.operator = operator{env: o.Env, project: o.Project, holder: o.Holder, hide: func(secret string) { o.Masker.Learn("a key to a store of secrets", secret) }}
	b.life, b.end = context.WithCancel(context.Background())
	b.exact = map[string]redact.Exact{}
	b.cleared.asking = map[string]chan struct{}{}
	for _, spec := range o.Specs {
		b.slots = append(b.slots, &slot{Spec: spec})
	}
	return b
}

// Teach has the masker learn those of specs that lie in a variable or a file,
// since a command may print them before they are ever used.
func (b *Broker) Teach(specs []Spec) {
	for _, spec := range specs {
		switch spec.From.(type) {
		case Env, File:
			if v, err := spec.From.read(b.life, b.operator); err == nil {
				b.learn(spec, v)
			}
		}
	}
}

// Placeholders returns the variables of a sandbox that holds no secret.
func (b *Broker) Placeholders() (env []string) {
	for _, s := range b.slots {
		if s.Send != nil {
			env = append(env, s.placeholders()...)
		}
	}
	return env
}

// Reveal returns the variables with their real values, as NAME=value. A sealed
// credential keeps its placeholders.
func (b *Broker) Reveal(ctx context.Context) (env []string, err error) {
	for _, s := range b.slots {
		if s.Sealed || len(s.Env) == 0 {
			env = append(env, s.placeholders()...)
			continue
		}
		v, err := b.obtain(ctx, s, "")
		if err != nil {
			return nil, err
		}
		for _, name := range s.Variables() {
			text, _ := s.Env[name].expand(v.field) // obtain has tried it
			env = append(env, name+"="+text)
		}
	}
	return env, nil
}

// Mask returns text with its secrets masked.
func (b *Broker) Mask(text string) string { return b.options.Masker.String(text) }

// obtain returns a value that is good now. Its first use is recorded beforehand.
func (b *Broker) obtain(ctx context.Context, s *slot, to string) (*value, error) {
	const pause = 2 * time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case b.life.Err() != nil || !b.holds(s):
		return nil, refusef(http.StatusForbidden, "the credential %s may no longer be used", s.Name)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case s.value != nil && (s.value.minted == nil || s.value.minted.good()) && (s.value.stale == nil || !s.value.stale()):
		return s.value, nil
	case time.Since(s.failed) < pause:
		return nil, s.failure
	}
	if !s.used {
		if err := b.record(s, Event{Step: Used, To: to}); err != nil {
			return nil, err
		}
		s.used = true
	}
	if err := b.release(s); err != nil {
		return nil, err
	}
	if err := b.read(s); err != nil {
		return nil, b.fail(s, errors.Join(err, b.release(s)))
	}
	return s.value, nil
}

func (b *Broker) holds(s *slot) bool { return b.options.Holds == nil || b.options.Holds(s.Name) }

// read fills a slot. It outlasts the request that caused it, as others may be
// waiting, and a lease that is issued has to be known in order to be ended.
func (b *Broker) read(s *slot) (err error) {
	ctx, cancel := context.WithTimeout(b.life, patience)
	defer cancel()
	o := b.operator
	o.refused, s.refused = s.refused, ""
	if s.value, err = s.From.read(ctx, o); s.value == nil {
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("it gave no answer in %s", patience)
		}
		return err
	}
	b.learn(s.Spec, s.value)
	if s.value.minted != nil {
		err = errors.Join(err, b.record(s, Event{Step: Leased, Lease: s.value.minted.lease()}))
	}
	if err != nil {
		return err
	}
	return s.check(s.value)
}

// check fails unless a value suits all that the spec does with it.
func (s Spec) check(v *value) error {
	for _, name := range s.Variables() {
		if text, err := s.Env[name].expand(v.field); err != nil {
			return err
		} else if strings.ContainsRune(text, 0) {
			return errors.New("it holds a NUL byte, which a variable cannot")
		}
	}
	if s.Send != nil && s.Send.Header != "" {
		_, err := s.Send.header(v)
		return err
	}
	return nil
}

func (b *Broker) learn(spec Spec, v *value) {
	secrets := spec.secrets(v)
	for _, secret := range secrets {
		b.options.Masker.Learn("the credential "+spec.Name, secret)
	}
	b.learning.Lock()
	defer b.learning.Unlock()
	b.exact[spec.Name] = b.exact[spec.Name].With(secrets...)
}

// echoes returns what a host could give back: the credentials that go there. To
// mask any other in its replies would spoil a download, and give the value away.
func (b *Broker) echoes(host string, port int) (all redact.Exact) {
	b.learning.Lock()
	defer b.learning.Unlock()
	for _, s := range b.slots {
		if s.goesTo(host, port) {
			all = all.Join(b.exact[s.Name])
		}
	}
	return all
}

// fail records why a source gave nothing, unless that is as before.
func (b *Broker) fail(s *slot, cause error) error {
	const mostRecorded, longest = 10, 1000
	why := b.Mask(cause.Error())
	why = strings.ToValidUTF8(why[:min(len(why), longest)], "")
	status := http.StatusBadGateway
	if _, over := errors.AsType[loginOver](cause); over {
		status = http.StatusUnauthorized // so that the agent does not go on trying
	}
	err := refusef(status, "cannot read the credential %s from %s: %s", s.Name, s.From, why)
	if (s.failure == nil || s.failure.Error() != err.Error()) && s.failures < mostRecorded {
		s.failures++
		_ = b.record(s, Event{Step: Failed, Error: why}) // the use fails either way
	}
	s.failure, s.failed = err, time.Now()
	return err
}

// doubt forgets a value that a server has refused, as its source may have a newer one.
func (s *slot) doubt(v *value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.value == v && v.minted == nil {
		s.value, s.refused = nil, v.fields[""]
	}
}

// release empties a slot, and ends its lease. It fails only if that cannot be recorded.
func (b *Broker) release(s *slot) error {
	const patience = 10 * time.Second
	v := s.value
	if s.value = nil; v == nil || v.minted == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	revoked, err := v.minted.end(ctx)
	event := Event{Step: Dropped, Lease: v.minted.lease()}
	if revoked {
		event.Step = Revoked
	} else if err != nil {
		event.Step, event.Error = Failed, b.Mask("its lease could not be revoked: "+err.Error())
	}
	return b.record(s, event)
}

func (b *Broker) record(s *slot, e Event) error {
	e.Name, e.Source = s.Name, s.From.String()
	if err := b.options.Record(e); err != nil {
		return refusef(http.StatusServiceUnavailable, "the use of the credential %s could not be recorded: %v", s.Name, err)
	}
	return nil
}

// Close ends every lease, and lets no credential be used again.
func (b *Broker) Close() error {
	b.end()
	errs := make([]error, len(b.slots))
	var all sync.WaitGroup
	for i, s := range b.slots {
		all.Go(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			errs[i] = b.release(s)
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// A Refusal is why a request was not sent, or its reply not passed on, in words
// for the task. It holds no secret.
type Refusal struct {
	status int
	text   string
}

func refusef(status int, format string, args ...any) error {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return r.text }

// Status returns the HTTP status to answer with.
func (r *Refusal) Status() int { return r.status }
