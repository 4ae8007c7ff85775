package audit

import (
	"cmp"
	"slices"
	"time"

	"agentgate/store"
)

// A Rule is what one rule let through, refused and asked of the operator.
type Rule struct {
	Kind store.Kind `json:"kind"`
	Rule store.Text `json:"rule"`
	// Allowed counts the tasks that it let through, and Refused the requests that it denied.
	Allowed int `json:"allowed"`
	Refused int `json:"refused"`
	// Asked counts its proposals, each of which is in one of the next four.
	Asked    int `json:"asked"`
	Approved int `json:"approved"`
	Denied   int `json:"denied"`
	// Lapsed counts those that expired or were cancelled.
	Lapsed  int `json:"lapsed"`
	Pending int `json:"pending"`
	// Waited is the sum of the times from a proposal to its decision, or to now.
	Waited  time.Duration `json:"waited_ns"`
	Median  time.Duration `json:"median_ns"`
	Longest time.Duration `json:"longest_ns"`

	waits []time.Duration
	tasks map[store.TaskID]bool
}

type question struct {
	rule           *Rule
	state          store.ProposalState
	asked, decided time.Time
	// landing is set until a change's approval has its outcome.
	landing bool
}

type ruleKey struct {
	kind store.Kind
	rule store.Text
}

type ledger struct {
	rules     map[ruleKey]*Rule
	questions map[store.ProposalID]*question
}

// ByRule sums up the requests that were made in a period, with the rules that
// cost the most waiting first.
func ByRule(records Records, period Period, now time.Time) ([]Rule, error) {
	l := ledger{map[ruleKey]*Rule{}, map[store.ProposalID]*question{}}
	for r, err := range records {
		if err != nil {
			return nil, err
		}
		if period.holds(r.Time) {
			l.request(r)
		}
		l.answer(r)
	}
	for _, q := range l.questions {
		q.count(now)
	}
	rules := []Rule{}
	for _, rule := range l.rules {
		if slices.Sort(rule.waits); rule.Asked > 0 {
			rule.Median, rule.Longest = (rule.waits[(rule.Asked-1)/2]+rule.waits[rule.Asked/2])/2, rule.waits[rule.Asked-1]
		}
		rule.Allowed, rule.waits, rule.tasks = len(rule.tasks), nil, nil
		rules = append(rules, *rule)
	}
	slices.SortFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(b.Waited, a.Waited), b.Refused-a.Refused, b.Allowed-a.Allowed, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Rule, b.Rule))
	})
	return rules, nil
}

func (l ledger) rule(kind store.Kind, text store.Text) *Rule {
	key := ruleKey{kind, text}
	if l.rules[key] == nil {
		l.rules[key] = &Rule{Kind: kind, Rule: text, tasks: map[store.TaskID]bool{}}
	}
	return l.rules[key]
}

func (l ledger) request(r store.Record) {
	switch e := r.Event.(type) {
	case store.Judged:
		switch e.Verdict {
		case store.Deny:
			l.rule(e.Kind, e.Rule).Refused++
		case store.Allow:
			l.rule(e.Kind, e.Rule).tasks[r.Task] = true
		case store.Ask: // its proposal counts
		}
	case store.Proposed:
		l.questions[e.Proposal] = &question{rule: l.rule(e.Request.Kind, e.Rule), state: store.Pending, asked: r.Time}
	}
}

func (l ledger) answer(r store.Record) {
	switch e := r.Event.(type) {
	case store.Decision:
		if q := l.questions[e.Proposal]; q != nil {
			q.state, q.decided, q.landing = e.State, r.Time, e.Landing != nil
		}
	case store.Outcome:
		if q := l.questions[e.Proposal]; q != nil && q.landing {
			if q.landing = false; e.Error != "" {
				q.state = store.Pending // it was rolled back
			}
		}
	}
}

func (q *question) count(now time.Time) {
	rule, end := q.rule, q.decided
	switch q.state {
	case store.Pending:
		rule.Pending, end = rule.Pending+1, now
	case store.Approved:
		rule.Approved++
	case store.Denied:
		rule.Denied++
	default:
		rule.Lapsed++
	}
	wait := max(end.Sub(q.asked), 0)
	rule.Asked, rule.Waited, rule.waits = rule.Asked+1, rule.Waited+wait, append(rule.waits, wait)
}
