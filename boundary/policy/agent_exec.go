package policy

import (
	"fmt"
	"slices"

	"agentgate/boundary/internal/match"
	"agentgate/boundary/shell"
)

// An ownExec is a program that an agent starts for its own sake.
type ownExec struct {
	rule string
	// vital is set if only the ceiling's rules bear on it. Otherwise it escapes
	// only a default, as the model may ask for the same.
	vital bool
}

// IsAgent reports whether a process is the agent itself, given its file and its arguments.
func (p *Policy) IsAgent(program string, args []string) bool {
	// Each exec waits for this, so a shell's script, which does not bear on it, is not taken apart.
	part := shell.Part{Kind: shell.Program, Words: []shell.Word{{Text: program}}, Parent: -1}
	for _, arg := range args {
		part.Words = append(part.Words, shell.Word{Text: arg})
	}
	s := p.subjects(request{parts: []shell.Part{part}})[0]
	return p.agent.program.Permit(&s) >= 0
}

// ByAgent returns p for an exec that the agent's process makes itself, and not through a shell.
func (p *Policy) ByAgent() *Policy {
	q := *p
	q.agent.calls = true
	return &q
}

// splitOwn tells whether an exec is the agent's own, and returns the parts of
// it that are still to be judged.
//
// An agent hands each command to a shell inside a script of its own, which no
// policy could foresee. What that script starts is judged when it starts, under
// its own name. Of the rest, only what a rule names is judged here.
func (p *Policy) splitOwn(r request) (_ []shell.Part, own ownExec) {
	if p.agent.Agent == "" {
		return r.parts, own
	}
	subjects := p.subjects(r)
	first := subjects[0]
	first.Kind, first.Altered = shell.Program, ""
	kept := []shell.Part{first.Part}
	if p.agent.program.Permit(&first) >= 0 {
		return kept, ownExec{"the program of the agent " + p.agent.Agent, true}
	} else if at := p.agent.helpers.Permit(&first); at >= 0 && p.agent.calls {
		return kept, ownExec{fmt.Sprintf("helpers: %s (agent %s)", p.agent.helpers.Rules[at].Text, p.agent.Agent), true}
	} else if at := p.agent.runs.Permit(&first); at >= 0 && len(subjects) == 1 {
		return kept, ownExec{fmt.Sprintf("runs: %s (agent %s)", p.agent.runs.Rules[at].Text, p.agent.Agent), false}
	}
	if !p.agent.calls || !first.Installed || !slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh"}, first.Name()) || len(subjects) == 1 && r.parts[0].Kind != shell.Passive {
		return r.parts, own
	}
	for _, s := range subjects[1:] {
		if (s.Kind == shell.Write || s.Kind == shell.Program && isBuiltin(s.Words[0].Text)) && p.namesExec(&s) {
			s.Parent, s.At = -1, 0
			kept = append(kept, s.Part)
		}
	}
	return kept, ownExec{fmt.Sprintf("a shell of the agent %s, whose programs are judged as they start", p.agent.Agent), true}
}

// isBuiltin picks the commands that a shell carries out with no exec, and that a rule may well name.
func isBuiltin(name string) bool {
	return slices.Contains([]string{"echo", "printf", "kill", "export", "source", ".", "pwd", "read", "ulimit", "unset"}, name)
}

// namesExec reports whether an ask or deny rule of any layer catches a part.
func (p *Policy) namesExec(s *match.Subject) bool {
	return slices.ContainsFunc(p.layers, func(l layer) bool {
		return slices.ContainsFunc(slices.Concat(l.exec.ask, l.exec.deny), func(list *ruleList) bool {
			_, fit := list.Catch(s)
			return fit == match.Yes
		})
	})
}

// rulesFor returns a layer's exec rules as they bear on the first part of an exec.
func (own ownExec) rulesFor(l *layer) *commandRules {
	if own.rule == "" || l.ceiling {
		return &l.exec
	}
	loosened := commandRules{fallback: Allow, fallbackAt: origin{rule: own.rule}}
	if !own.vital {
		loosened.ask, loosened.deny = l.exec.ask, l.exec.deny
	}
	return &loosened
}
