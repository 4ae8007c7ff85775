package review

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

const (
	// outlookDelay lets a run of keys pass before the supervisor is asked.
	outlookDelay = 60 * time.Millisecond
	// outlookLife is the age past which a key has the outlook fetched again. The
	// operator may have edited the project since, and nothing polls for that.
	outlookLife = 3 * time.Second
)

// An outlook is what approving the selection would meet, as last fetched.
type outlook struct {
	runner.Outlook
	known bool
	err   error
	// part is the selection that it is for.
	part  store.Selection
	asked time.Time
	// cancel ends the fetch that is under way.
	cancel context.CancelFunc
	// checking is set while checks that were started here run.
	checking bool
}

// diverged reports whether the project has changed under the proposal.
func (o *outlook) diverged() bool { return len(o.Conflicts)+len(o.Merges) > 0 || o.Moved != "" }

func (c *change) part() runner.Part {
	return runner.Part{Proposal: c.m.proposal.ID, Selection: c.selection}
}

func (c *change) recheck() tea.Cmd {
	m, o := c.m, &c.outlook
	c.summaryStale = true
	if c.diff.Retry(); o.cancel != nil {
		o.cancel()
	}
	if !m.decidable() {
		return nil
	}
	ctx, cancel := context.WithCancel(m.ctx)
	o.cancel, o.asked = cancel, time.Now()
	client, part, delay := m.client, c.part(), m.outlookDelay
	return m.background(func() func() tea.Cmd {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil
		}
		fresh, err := client.Outlook(ctx, part)
		return func() tea.Cmd {
			if ctx.Err() == nil {
				o.Outlook, o.err, o.part, o.known, c.summaryStale = fresh, err, part.Selection, true, true
				o.cancel = nil
			}
			cancel()
			return nil
		}
	})
}

func (c *change) recheckIfOld() tea.Cmd {
	if c.outlook.cancel != nil || !c.m.decidable() || time.Since(c.outlook.asked) < outlookLife {
		return nil
	}
	return c.recheck()
}

func (c *change) runChecks() tea.Cmd {
	m, o := c.m, &c.outlook
	switch {
	case o.checking:
		return notice.Say(notice.Plain, "the checks are running")
	case o.known && o.err == nil && len(o.Checks) == 0:
		return notice.Say(notice.Plain, "the policy names no checks: add them under its key `checks`")
	}
	o.checking, c.summaryStale = true, true
	client, part := m.client, c.part()
	return m.background(func() func() tea.Cmd {
		// The results are journaled, so they are worth having after the operator has moved on.
		results, err := client.Check(context.WithoutCancel(m.ctx), part)
		return func() tea.Cmd {
			if o.checking = false; err != nil {
				return tea.Batch(notice.Fail(err), c.recheck())
			}
			o.Checks, o.part = standing(results), part.Selection
			return c.recheck()
		}
	})
}

func standing(results []store.CheckResult) []runner.Check {
	checks := make([]runner.Check, len(results))
	for i := range results {
		checks[i] = runner.Check{Name: results[i].Name, Result: &results[i]}
	}
	return checks
}

// checks returns where each check stands on the selection or, once the change is
// decided, what the journal holds.
func (c *change) checks() []runner.Check {
	o := &c.outlook
	checks := slices.Clone(o.Checks)
	if !c.m.decidable() {
		checks = standing(c.m.proposal.Checks)
	}
	for i := range checks {
		check := &checks[i]
		check.Running = check.Running || o.checking
		if c.m.decidable() {
			check.Stale = check.Stale || !samePart(o.part, c.selection)
		} else {
			check.Stale = !samePart(check.Result.Selection, c.selection)
		}
	}
	return checks
}

func samePart(a, b store.Selection) bool {
	return slices.EqualFunc(a, b, func(a, b store.Pick) bool { return a.Path == b.Path && slices.Equal(a.Hunks, b.Hunks) })
}

func (c *change) checkOutputs() []store.Digest {
	var digests []store.Digest
	for _, check := range c.checks() {
		if check.Result != nil {
			digests = append(digests, check.Result.Output)
		}
	}
	return digests
}

func (c *change) describeCheck(check runner.Check) paragraph {
	m, r := c.m, &c.m.keys.Review
	text := sentence(words.Outlook(runner.Outlook{Checks: []runner.Check{check}})[0])
	var p paragraph
	switch {
	case check.Running:
		return paragraph{mark: "…", text: text}
	case check.Result == nil || check.Stale:
		p = m.remark(text)
	case check.Result.Passed():
		return m.success(text)
	default:
		return hinted(m.failure(text), r.Summary)
	}
	if m.decidable() {
		p.hint = r.Check
	}
	return p
}

// foretell says how the approval would go: what stands in its way, and the rest.
// Of conflicts and of neighbours it names at most so many.
func (c *change) foretell(most int) (obstacles, rest []paragraph) {
	m, o, r := c.m, &c.outlook, &c.m.keys.Review
	switch {
	case !m.decidable():
		return nil, nil
	case !o.known:
		return nil, []paragraph{m.remark("Comparing with the project…")}
	case o.err != nil:
		return []paragraph{m.failure("Cannot tell how it will apply: " + safe.Line(o.err.Error()))}, nil
	}
	for _, text := range words.Outlook(runner.Outlook{Invalid: o.Invalid}) {
		obstacles = append(obstacles, m.failure(sentence(text)))
	}
	for _, text := range words.Outlook(runner.Outlook{Moved: o.Moved}) {
		obstacles = append(obstacles, hinted(m.warning(sentence(text)), keys.Both(m.keys.Approve, r.Branch, "choose where")))
	}
	for _, text := range words.Outlook(runner.Outlook{Conflicts: o.Conflicts[:min(most, len(o.Conflicts))]}) {
		obstacles = append(obstacles, hinted(m.failure(sentence(text)), r.Refresh))
	}
	if more := len(o.Conflicts) - most; more > 0 {
		obstacles = append(obstacles, hinted(m.failure(words.Count(more, "more conflict")), r.Summary))
	}
	for _, text := range words.Outlook(runner.Outlook{Neighbours: o.Neighbours[:min(most, len(o.Neighbours))]}) {
		rest = append(rest, m.warning(text))
	}
	if more := len(o.Neighbours) - most; more > 0 {
		rest = append(rest, hinted(m.warning(words.Count(more, "more overlap")+" with other proposals"), r.Summary))
	}
	if len(o.Merges) > 0 {
		rest = append(rest, m.success(sentence(words.Outlook(runner.Outlook{Merges: o.Merges})[0])))
	} else if len(obstacles) == 0 {
		rest = append(rest, m.success("Applies cleanly"))
	}
	return obstacles, rest
}
