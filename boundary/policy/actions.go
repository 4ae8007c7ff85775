package policy

import (
	"slices"
	"strings"

	"agentgate/boundary/credential"
	"agentgate/boundary/internal/match"
	"agentgate/boundary/internal/yamltree"
	"agentgate/boundary/shell"
)

// An Action is a command that, once approved, runs in a fresh sandbox with a
// network and credentials of its own, and not on the host.
type Action struct {
	Name        string
	Network     []string
	Credentials []credential.Spec
}

// An action is one as a layer has it. Without commands it is a name that is
// permitted whatever it stands for.
type action struct {
	Name     string
	commands *ruleList
	network  []string
	// credentials are names.
	credentials []value
}

func (d *decoder) actions(v value) []action {
	const hint = `write {command: "psql *", network: ["host.agentgate.internal:5432"], credentials: [db]}`
	actions := []action{}
	d.entries(v, "write each name as a key, with command, network and credentials below it", func(key, v value) {
		a := action{Name: d.name(key)}
		if v.Kind != yamltree.Scalar || v.Text != anyValue {
			d.fields(v, fields{
				"command": func(v value) {
					if v.Kind == yamltree.Scalar {
						v.Node = &yamltree.Node{Kind: yamltree.List, Position: v.Position, Items: []*yamltree.Node{v.Node}}
					}
					a.commands = d.ruleList(v)
				},
				"network":     func(v value) { a.network = d.destinations(v) },
				"credentials": func(v value) { d.items(v, func(v value) { d.text(v); a.credentials = append(a.credentials, v) }) },
			})
			if a.commands == nil || len(a.commands.Rules) == 0 {
				d.fail(key, hint, "%s has no command", key.path)
			}
		}
		actions = append(actions, a)
	})
	return actions
}

// actions warns of each credential that an action names and the policy lacks.
func (k *linter) actions(p *Policy, own *document) {
	var names []string
	for _, spec := range p.layers[0].credentials {
		names = append(names, spec.Name)
	}
	for _, a := range own.actions {
		for _, name := range a.credentials {
			if !slices.Contains(names, name.Text) {
				k.warn(name.Position, "define it under credentials", "there is no credential %q, so the action %s is always denied", name.Text, a.Name)
			}
		}
	}
}

// Reach words the rules that were given to [Policy.WithNetwork] for a preview.
// Their sandbox cannot ask, so whatever is not allowed is barred.
func (p *Policy) Reach() (lines []string) {
	for _, rule := range p.layers[0].network.allow {
		to, one := rule.Example()
		narrows := func(l layer) bool {
			if one {
				return l.network.judge(to, false).verdict.Stricter(Allow)
			}
			return l.network.fallback.Stricter(Allow) || len(l.network.ask)+len(l.network.deny) > 0
		}
		line := rule.Text
		if f, _ := p.judgeNetwork(to, true); one && f.verdict != Allow {
			line += " (barred by " + f.rule + ")"
		} else if slices.ContainsFunc(p.layers[1:], narrows) {
			line += " (as far as the ceiling, role and phase allow)"
		}
		lines = append(lines, line)
	}
	return lines
}

// Action returns the first action that a command matches. Whether it may be asked
// for is up to [Policy.Command].
func (p *Policy) Action(args []string) (Action, bool) {
	a, _ := p.actionOf(p.subjects(request{parts: shell.Args(args)}))
	if a == nil {
		return Action{}, false
	}
	found := Action{Name: a.Name, Network: slices.Clone(a.network)}
	for _, name := range a.credentials {
		if spec, ok := p.Credential(name.Text); ok {
			found.Credentials = append(found.Credentials, spec)
		}
	}
	return found, true
}

// actionOf goes by the program that would be started, and not by those that it
// would start: to put psql in a shell string does not make the string an action.
func (p *Policy) actionOf(subjects []match.Subject) (found *action, rule string) {
	if slices.ContainsFunc(subjects[1:], func(s match.Subject) bool { return s.Parent < 0 }) {
		return nil, ""
	}
	for i, a := range p.layers[0].actions {
		if a.commands != nil {
			if at := a.commands.Permit(&subjects[0]); at >= 0 {
				return &p.layers[0].actions[i], a.commands.origins[at].rule
			}
		}
	}
	return nil, ""
}

// judgeAction heeds the rules that deny a command by name, and not the default,
// which is how a layer forbids host commands alone. An action that is not
// permitted is denied, since on the host it would have more and not less.
func (p *Policy) judgeAction(r request, subjects []match.Subject, a *action, rule string) Ruling {
	r.action = true
	parts, pinned := p.judgeParts(r, subjects)
	for i := range parts {
		if parts[i].Verdict != Deny {
			parts[i].Verdict, parts[i].Rule = Ask, rule
		}
	}
	if why := p.withholds(*a); why != "" {
		parts[0].Verdict, parts[0].Rule = Deny, rule+", as "+why
	} else if p.HasRego() {
		p.consultOnParts(r, parts, pinned)
	}
	return rulingOf(parts, subjects)
}

// withholds says why one of the project's actions cannot be had, if it cannot.
func (p *Policy) withholds(a action) (why string) {
	for _, l := range p.layers[1:] {
		if l.actions != nil && !slices.ContainsFunc(l.actions, a.within) {
			return "the ceiling, role or phase does not permit that action"
		}
	}
	for _, name := range a.credentials {
		if spec, ok := p.Credential(name.Text); spec.From == nil {
			return "the credential " + name.Text + " is not defined"
		} else if !ok {
			return "the ceiling, role or phase does not permit the credential " + name.Text
		}
	}
	return ""
}

func (a action) within(bound action) bool {
	if a.Name != bound.Name || a.commands == nil || bound.commands == nil {
		return a.Name == bound.Name
	}
	subset := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
	}
	return !slices.ContainsFunc(a.commands.Rules, func(r match.Rule) bool { return bound.commands.Including(&r) < 0 }) &&
		subset(a.network, bound.network) && subset(a.credentialNames(), bound.credentialNames())
}

func (a action) credentialNames() (names []string) {
	for _, name := range a.credentials {
		names = append(names, name.Text)
	}
	return names
}

func (a action) String() string {
	if a.commands == nil {
		return a.Name + " has no command"
	}
	var commands []string
	for _, rule := range a.commands.Rules {
		commands = append(commands, "`"+rule.Text+"`")
	}
	text := a.Name + " runs " + strings.Join(commands, " or ")
	if len(a.network) > 0 {
		text += ", reaches " + strings.Join(a.network, " and ")
	}
	if len(a.credentials) > 0 {
		text += ", holds " + strings.Join(a.credentialNames(), " and ")
	}
	return text
}
