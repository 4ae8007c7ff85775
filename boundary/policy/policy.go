// Package policy turns a few lines of YAML into verdicts on what a task may
// read, propose and run.
//
// [Find], [Open] and [Ceiling] read a [Source]. [Compile] makes a [Policy] of
// it, which reads no file again, never changes, and is safe for concurrent use.
//
// A Policy is a stack of layers: the project's rules, merged with the preset
// that they extend; the operator's ceiling; and each role and phase. Every
// layer answers alone and the strictest answer stands, so adding a layer can
// only take away. A grant is the one thing that loosens: it turns an ask about
// a program in the sandbox into an allow, unless the ceiling asks too.
package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"agentgate/boundary/internal/match"
	"agentgate/boundary/internal/rego"
	"agentgate/policies"
)

// A Verdict is policy's answer to a request.
type Verdict string

// The verdicts, loosest first.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Stricter reports whether v lets less through than other.
func (v Verdict) Stricter(other Verdict) bool {
	return v == Deny && other != Deny || v == Ask && other == Allow
}

// A Ruling is a verdict with its reason.
type Ruling struct {
	Verdict Verdict
	// Rule names the rule and where it is: "exec.deny: rm * (agentgate.yaml:7)".
	// It may quote the request, so escape it to print.
	Rule string
	// Parts holds the verdict on each part of a command. It is nil for a path.
	Parts []Part
}

// Options are what bounds and narrows a policy.
type Options struct {
	// Ceiling is the most that any task may hold. Zero bounds nothing.
	Ceiling Source
	// Role and Phase may each be empty.
	Role, Phase string
	// Home is the operator's home folder, for a ~ in mounts and skills. If it
	// is empty, the ~ stays.
	Home string
}

// A Policy is compiled rules.
type Policy struct {
	recipe recipe
	// project and ceiling are merged with their presets. No ceiling is an
	// empty one.
	project, ceiling *document
	// layers starts with the project's.
	layers []layer
	grants match.Set
	// networkGrants are held, and registries are offered as one grant.
	networkGrants, registries destinationList

	agent needs
	task  Task
	// asker is task as Rego rules see it.
	asker *rego.Task
}

// A recipe is all that a policy is compiled from.
type recipe struct {
	Source, Ceiling Source
	Roles, Phases   []string
	Home            string
	// Child is set for a task that another started.
	Child bool `json:",omitempty"`
	// Presets and BuiltIn are the binary's own texts, so that an upgrade does
	// not change the rules of a task that is under way.
	Presets map[string]string
	BuiltIn string
}

// Compile checks a source and returns its policy. The zero Source stands for
// the default preset. An error is an [*Error].
func Compile(s Source, o Options) (*Policy, error) {
	if s.IsZero() {
		text, _ := policies.Preset("default")
		s = Source{Name: "default", Text: []byte(text)}
	}
	p, err := compile(recipe{Source: s, Ceiling: o.Ceiling, Home: o.Home, Presets: map[string]string{}, BuiltIn: policies.Roles})
	if err != nil {
		return nil, err
	}
	return p.Tighten(o.Role, o.Phase)
}

// compile returns a policy without the recipe's roles and phases.
func compile(r recipe) (*Policy, error) {
	r.Roles, r.Phases, r.Child = nil, nil, false
	p := &Policy{recipe: r, ceiling: &document{}, asker: &rego.Task{}}
	var err error
	if p.project, err = r.load(r.Source, "", "default"); err != nil {
		return nil, err
	}
	p.layers = []layer{p.project.layer}
	if r.Ceiling.IsZero() {
		return p, nil
	}
	if p.ceiling, err = r.load(r.Ceiling, "", "none"); err != nil {
		return nil, err
	}
	if at := p.ceiling.checksAt; at.Node != nil {
		return nil, r.Ceiling.errorAt(at.Position, "the ceiling cannot have checks", "move them to the project's policy")
	}
	if at := p.ceiling.furnishing.at; at.Node != nil {
		return nil, r.Ceiling.errorAt(at.Position, "the ceiling cannot have "+at.path, "move it to the project's policy")
	}
	p.ceiling.ceiling = true
	p.layers = append(p.layers, p.ceiling.layer)
	return p, nil
}

// load decodes a source and merges it with the preset that it extends.
func (r recipe) load(s Source, label, extends string) (*document, error) {
	doc, err := decode(s, label)
	if err != nil {
		return nil, err
	}
	if doc.extends.Node != nil {
		extends = doc.extends.Text
	}
	if extends == "none" || s.Name == "none" {
		return doc, nil
	}
	text, ok := r.Presets[extends]
	if !ok {
		if text, ok = policies.Preset(extends); !ok {
			return nil, s.errorAt(doc.extends.Position, fmt.Sprintf("there is no preset %q", extends), choices(extends, policies.Presets()))
		}
		r.Presets[extends] = text
	}
	preset, err := r.load(Source{Name: extends, Text: []byte(text)}, "preset "+extends, "none")
	if err != nil {
		return nil, err
	}
	doc.inherit(preset)
	return doc, nil
}

// Tighten returns p narrowed by another role, phase or both. Those that p has
// already stay, so the result never permits what p does not.
func (p *Policy) Tighten(role, phase string) (*Policy, error) {
	if role == "" && phase == "" {
		return p, nil
	}
	builtIn, err := decode(Source{Name: "roles.yaml", Text: []byte(p.recipe.BuiltIn)}, "built in")
	if err != nil {
		return nil, err
	}
	q := *p
	if err := q.narrow("role", role, &q.recipe.Roles, builtIn.roles, p.project.roles, p.ceiling.roles); err != nil {
		return nil, err
	}
	if err := q.narrow("phase", phase, &q.recipe.Phases, builtIn.phases, p.project.phases, p.ceiling.phases); err != nil {
		return nil, err
	}
	return &q, nil
}

func (p *Policy) narrow(what, name string, held *[]string, builtIn, project, ceiling map[string][]layer) error {
	if name == "" || slices.Contains(*held, name) {
		return nil
	}
	more := slices.Concat(builtIn[name], project[name])
	for _, l := range ceiling[name] {
		l.ceiling = true
		more = append(more, l)
	}
	if len(more) == 0 {
		all := maps.Clone(builtIn)
		maps.Copy(all, project)
		maps.Copy(all, ceiling)
		return &Error{Message: fmt.Sprintf("there is no %s %q", what, name), Hint: choices(name, slices.Sorted(maps.Keys(all)))}
	}
	p.layers, *held = slices.Concat(p.layers, more), append(slices.Clip(*held), name)
	return nil
}

// StopOnDeny reports whether a task is to be stopped at its first denial.
func (p *Policy) StopOnDeny() bool {
	return slices.ContainsFunc(p.layers, func(l layer) bool { return l.onDeny == "stop" })
}

// Expire returns how long a request that blocks a task may wait before it
// becomes a no. Zero means for ever.
func (p *Policy) Expire() time.Duration {
	var wait time.Duration
	for i := range p.layers {
		wait = lower(wait, p.layers[i].expire)
	}
	return wait
}

// lower returns the lower of two bounds, where zero is no bound.
func lower[T ~int64 | ~float64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }
