package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"agentgate/boundary/policy"
)

// mostFailures is how often a server may fail before a task gives up on it.
const mostFailures = 5

// A server is one of the policy's, through all of its runs.
type server struct {
	gateway *Gateway
	spec    policy.ToolServer

	mu sync.Mutex
	// run is the latest, and may be over.
	run      *run
	failures int
	barred   bool
	// tools is the last list, and offered the part of it that the task is shown.
	tools   catalogue
	offered Definitions
	review  *review
	// declined holds the definitions that are not put to the operator again.
	declined map[string]declined
}

type declined struct {
	sum string
	why error
}

var (
	errBarred   = errors.New("the task was tightened, and may no longer use the server")
	errNarrowed = errors.New("the task was tightened, and the server's network has to follow")
)

// current returns the server's run once its list is up to date, and starts one
// if need be. With again it reads the list even if no change was announced.
func (s *server) current(ctx context.Context, again bool) (*run, error) {
	s.mu.Lock()
	r := s.run
	switch {
	case s.barred:
		s.mu.Unlock()
		return nil, errBarred
	case s.failures >= mostFailures:
		s.mu.Unlock()
		return nil, fmt.Errorf("%w; it has failed %d times, and is not started again for this task", r.err, mostFailures)
	case r == nil || r.isOver():
		r = s.start()
		s.run = r
	case again:
		r.outdate()
	}
	s.mu.Unlock()
	return r, r.upToDate(ctx)
}

// find returns a tool that is offered. It waits if the tool is being reviewed.
func (s *server) find(ctx context.Context, name string) (*listed, error) {
	for again := false; ; {
		if _, err := s.current(ctx, again); err != nil {
			return nil, err
		}
		t, waitsFor, err := s.lookUp(name)
		switch {
		case waitsFor != nil:
			waitsFor.Await(ctx)
			select {
			case <-waitsFor.settled:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		case errors.Is(err, errUnknown) && !again:
			again = true // not every server announces a change
		default:
			return t, err
		}
	}
}

// lookUp returns one of three: an offered tool, its review, or why it has neither.
func (s *server) lookUp(name string) (*listed, *review, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch t := s.tools[name]; {
	case t == nil:
		return nil, nil, errUnknown
	case t.unfit != nil:
		return nil, nil, fmt.Errorf("it is not offered: %w", t.unfit)
	case s.offered[name].Sum == t.definition.Sum:
		return t, nil, nil
	case s.declined[name].sum == t.definition.Sum:
		return nil, nil, fmt.Errorf("it is new or has changed, and that is not approved: %w", s.declined[name].why)
	case s.review != nil && slices.ContainsFunc(s.review.changes, func(c Change) bool { return c.Name == name }):
		return nil, s.review, nil
	}
	return nil, nil, errors.New("it is not offered")
}

// accept takes a new list: it offers the tools that are pinned, and puts the
// others to the operator.
func (s *server) accept(ctx context.Context, tools catalogue) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	host := s.gateway.host
	pins, err := host.Pins(ctx, s.spec, tools.definitions())
	if err != nil {
		return fmt.Errorf("its tools cannot be pinned: %w", err)
	}
	rules, offers := host.Rules(), Definitions{}
	var changes []Change
	for _, name := range sortedKeys(tools) {
		switch t, old := tools[name], s.tools[name]; {
		case rules.ToolByName(name).Verdict == policy.Deny:
		case t.unfit != nil && (old == nil || old.unfit == nil):
			host.Notice(s.gateway.scrubText(fmt.Sprintf("the tool %s is not offered: %v", name, t.unfit)))
		case t.unfit != nil:
		case pins[name].Sum == t.definition.Sum:
			offers[name] = t.definition
		case s.declined[name].sum != t.definition.Sum:
			changes = append(changes, Change{name, pins[name].Text, t.definition})
		}
	}
	s.tools = tools
	s.offer(offers)
	s.propose(changes)
	return nil
}

// offer makes these the tools that the task is shown. The SDK tells its clients.
func (s *server) offer(offers Definitions) {
	front := s.gateway.front
	for name := range s.offered {
		if _, stays := offers[name]; !stays {
			front.RemoveTools(name)
		}
	}
	for name, definition := range offers {
		if s.offered[name] != definition {
			front.AddTool(s.tools[name].offer, nil) // its calls are intercepted
		}
	}
	s.offered = offers
}

func (s *server) reconsider(permitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rules, offers := s.gateway.host.Rules(), Definitions{}
	for name, definition := range s.offered {
		if rules.ToolByName(name).Verdict != policy.Deny {
			offers[name] = definition
		}
	}
	s.offer(offers)
	if s.barred = !permitted; s.run != nil && s.barred {
		s.propose(nil)
		s.run.end(errBarred)
	} else if s.run != nil && len(s.spec.Reach()) > 0 {
		s.run.end(errNarrowed)
	} else if s.run != nil {
		s.run.outdate()
	}
}
