package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"agentgate/boundary/internal/rego"
)

// A Pair is the sender and the receiver of a message.
type Pair struct{ From, To Party }

// A Party is one task of a [Pair]. Either field may be empty.
type Party struct {
	// Name is the one that the operator gave the task.
	Name string
	// Kin is what the task is to the other.
	Kin Kin
}

// Kin is how one task is related to another.
type Kin string

// The relations that a rule can name.
const (
	Parent  Kin = "parent"
	Child   Kin = "child"
	Sibling Kin = "sibling"
)

// LongestMessage bounds a message, in bytes.
const LongestMessage = 512 << 10

const arrow = "->"

// String writes a pair as [ParsePair] reads it: "planner/parent -> child".
func (p Pair) String() string { return p.From.String() + " " + arrow + " " + p.To.String() }

func (p Party) String() string {
	return cmp.Or(strings.Trim(p.Name+"/"+string(p.Kin), "/"), "*")
}

// ParsePair reads "FROM -> TO", where each is a name, a relation, or both with a
// slash between. An error is an [*Error].
func ParsePair(text string) (Pair, error) {
	from, to, _ := strings.Cut(text, arrow)
	sender, fromOK := parseParty(from)
	receiver, toOK := parseParty(to)
	if !fromOK || !toOK {
		return Pair{}, &Error{
			Message: fmt.Sprintf("%q is not a pair of tasks", brief(text)),
			Hint:    `write "FROM -> TO", where each is parent, child, sibling or a task's name, in which * matches any text`,
		}
	}
	if sender.Kin != "" && receiver.Kin != "" && sender.Kin.opposite() != receiver.Kin {
		return Pair{}, &Error{
			Message: fmt.Sprintf("no two tasks are the pair %q", brief(text)),
			Hint:    `write "parent -> child", "child -> parent" or "sibling -> sibling"`,
		}
	}
	return Pair{sender, receiver}, nil
}

func parseParty(text string) (_ Party, ok bool) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-*"
	isKin := func(word string) bool { return slices.Contains([]Kin{Parent, Child, Sibling}, Kin(word)) }
	name, kin, both := strings.Cut(strings.TrimSpace(text), "/")
	if !both && isKin(name) {
		return Party{Kin: Kin(name)}, true
	}
	return Party{name, Kin(kin)}, name != "" && strings.Trim(name, letters) == "" && (!both || isKin(kin))
}

// matches takes p as a rule's.
func (p Party) matches(task Party) bool {
	return (p.Kin == "" || p.Kin == task.Kin) && (p.Name == "" || newWildcard(p.Name).matches(task.Name))
}

// messageRules are one layer's messages key.
type messageRules struct {
	// fallback is that of the default key, and zero if it is unset.
	fallback finding
	rules    []pairRule
}

type pairRule struct {
	pair Pair
	finding
}

func (d *decoder) messageRules(v value) (r messageRules) {
	known := fields{"default": func(v value) {
		r.fallback = finding{verdict: oneOf(d, v, Allow, Ask, Deny), rule: d.origin(v, v.Text).rule}
	}}
	for _, verdict := range []Verdict{Allow, Ask, Deny} {
		known[string(verdict)] = func(v value) {
			d.items(v, func(v value) {
				pair, err := ParsePair(d.pattern(v))
				if fault, ok := err.(*Error); ok { //nolint:errorlint // it is returned bare
					d.fail(v, fault.Hint, "%s", fault.Message)
				}
				r.rules = append(r.rules, pairRule{pair, finding{verdict: verdict, rule: d.origin(v, v.Text).rule}})
			})
		}
	}
	d.fields(v, known)
	return r
}

// judge returns the strictest matching rule's finding, or else the default's.
func (r messageRules) judge(pair Pair) (f finding) {
	for _, rule := range r.rules {
		if rule.pair.From.matches(pair.From) && rule.pair.To.matches(pair.To) && (f.verdict == "" || rule.verdict.Stricter(f.verdict)) {
			f = rule.finding
		}
	}
	return cmp.Or(f, r.fallback)
}

// Message judges a message. It is denied unless the project's policy says otherwise.
func (p *Policy) Message(pair Pair, text string) Ruling {
	f := cmp.Or(p.layers[0].messages.judge(pair), finding{verdict: Deny, rule: "messages.default: deny (default)"})
	for _, l := range p.layers[1:] {
		if bound := l.messages.judge(pair); bound.verdict.Stricter(f.verdict) {
			f = bound
		}
	}
	if p.HasRego() {
		ctx, cancel := context.WithTimeout(context.Background(), regoTime)
		defer cancel()
		message := &rego.Message{From: pair.From.String(), To: pair.To.String(), Text: text}
		p.consult(ctx, rego.Input{Kind: "message", Message: message}, &f.verdict, &f.rule)
	}
	return Ruling{Verdict: f.verdict, Rule: f.rule}
}

// HasMessages reports whether the project's policy lets any pair exchange them.
func (p *Policy) HasMessages() bool {
	own := p.layers[0].messages
	return Deny.Stricter(cmp.Or(own.fallback.verdict, Deny)) || slices.ContainsFunc(own.rules, func(r pairRule) bool { return r.verdict != Deny })
}

func (p *Policy) explainMessage(subject string) (Ruling, error) {
	pair, err := ParsePair(subject)
	if err != nil {
		return Ruling{}, err
	}
	// A relation goes both ways, so one end tells the other's.
	pair.From.Kin, pair.To.Kin = cmp.Or(pair.From.Kin, pair.To.Kin.opposite()), cmp.Or(pair.To.Kin, pair.From.Kin.opposite())
	return p.Message(pair, ""), nil
}

// opposite returns what the other task of a pair is.
func (k Kin) opposite() Kin { return map[Kin]Kin{Parent: Child, Child: Parent, Sibling: Sibling}[k] }
