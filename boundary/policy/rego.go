package policy

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"agentgate/boundary/internal/rego"
	"agentgate/boundary/internal/yamltree"
	"agentgate/boundary/shell"
)

// regoTime is how long the Rego rules may take over one request.
const regoTime = time.Second

// regoRules are the Rego files of one layer.
type regoRules struct {
	*rego.Rules
	// label names the policy that named them.
	label string
}

func (d *decoder) rego(v value) *regoRules {
	modules := map[string]string{}
	add := func(v value) { modules[v.Text] = d.file(v) }
	if v.Kind == yamltree.Scalar {
		add(v)
	} else {
		d.items(v, add)
	}
	if d.err != nil || len(modules) == 0 {
		return nil
	}
	rules, err := rego.Compile(modules)
	if e, ok := errors.AsType[*rego.Error](err); ok && e.File != "" {
		d.err = &Error{filepath.Join(filepath.Dir(d.source.Name), e.File), e.Line, e.Column, e.Message, e.Hint}
	} else if ok {
		d.fail(v, e.Hint, "%s", e.Message)
	}
	return &regoRules{rules, d.label}
}

// judge gives Allow, and no rule, if the rules have nothing against a request.
func (r *regoRules) judge(ctx context.Context, in rego.Input) finding {
	answer, err := r.Eval(ctx, in)
	found := func(v Verdict, why string) finding {
		return finding{verdict: v, rule: fmt.Sprintf("rego: %s (%s)", cut(why, 400), r.label)}
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return found(Deny, "the rules took longer than "+regoTime.String())
	case err != nil:
		return found(Deny, "the rules failed: "+err.Error())
	case len(answer.Deny) > 0:
		return found(Deny, strings.Join(answer.Deny, "; "))
	case len(answer.Ask) > 0:
		return found(Ask, strings.Join(answer.Ask, "; "))
	}
	return finding{verdict: Allow}
}

// HasRego reports whether any Rego rules apply, and so whether [Task.History]
// is worth gathering.
func (p *Policy) HasRego() bool { return p.project.rego != nil || p.ceiling.rego != nil }

// consult shows a request to each layer's Rego rules, and tightens verdict and
// rule by what they say. It reports whether the ceiling's had anything to say.
func (p *Policy) consult(ctx context.Context, in rego.Input, verdict *Verdict, rule *string) (pinned bool) {
	in.Verdict, in.Roles, in.Phases, in.Task = string(*verdict), p.recipe.Roles, p.recipe.Phases, p.asker
	for i := range p.layers {
		if l := &p.layers[i]; l.rego != nil && *verdict != Deny {
			// At a tie the rule's own words say more than a default does.
			f := l.rego.judge(ctx, in)
			if f.verdict != Allow {
				*verdict, *rule, pinned = f.verdict, f.rule, pinned || l.ceiling
			}
		}
	}
	return pinned
}

func (p *Policy) consultOnWrite(name string, r *Ruling) {
	ctx, cancel := context.WithTimeout(context.Background(), regoTime)
	defer cancel()
	p.consult(ctx, rego.Input{Kind: "write", Path: name}, &r.Verdict, &r.Rule)
}

// consultOnParts gives all the parts of a command one allowance of time.
func (p *Policy) consultOnParts(r request, parts []Part, pinned []bool) {
	ctx, cancel := context.WithTimeout(context.Background(), regoTime)
	defer cancel()
	in := rego.Input{Kind: "exec", Command: &rego.Parts{}}
	if r.host {
		in.Kind = "command"
	} else if r.child {
		in.Kind = "task"
	}
	for _, part := range parts {
		in.Command.List = append(in.Command.List, part.Args())
	}
	for i := range parts {
		part := &parts[i]
		args, _ := part.Plain()
		in.Program, in.Args = part.Name(), shell.Part{Words: args}.Args()
		pinned[i] = p.consult(ctx, in, &part.Verdict, &part.Rule) || pinned[i]
	}
}

func askerOf(t Task) *rego.Task {
	asker := &rego.Task{ID: t.ID, Name: t.Name, Project: t.Project, Command: t.Command, History: make([]rego.Event, len(t.History))}
	for i, e := range t.History {
		asker.History[i] = rego.Event{Time: e.Time, Kind: e.Kind, Verdict: string(e.Verdict), Decision: e.Decision, Subject: e.Subject}
	}
	return asker
}
