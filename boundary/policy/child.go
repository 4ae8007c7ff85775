package policy

import (
	"slices"

	"agentgate/boundary/shell"
)

// Child returns the policy of a child of p's task: p without host commands or an
// agent's needs, and narrowed by the role and phase, each of which may be empty.
func (p *Policy) Child(role, phase string) (*Policy, error) {
	q := *p
	q.agent = needs{}
	if !q.recipe.Child {
		noHost := commandRules{fallback: Deny, fallbackAt: origin{rule: "a child task has no host commands"}}
		q.recipe.Child, q.layers = true, append(slices.Clip(p.layers), layer{commands: noHost})
	}
	return q.Tighten(role, phase)
}

// HidesMore reports whether p, which [Policy.Child] made of parent, may keep
// files from its task that parent shows.
func (p *Policy) HidesMore(parent *Policy) bool {
	return slices.ContainsFunc(p.layers[len(parent.layers):], func(l layer) bool { return l.read != nil || l.never != nil })
}

// Task judges a request for a child task with this command.
func (p *Policy) Task(args []string) Ruling {
	return p.judge(request{child: true, parts: shell.Args(args)})
}

// HasChildren reports whether a request for a child could be other than denied.
func (p *Policy) HasChildren() bool {
	return !slices.ContainsFunc(p.layers, func(l layer) bool {
		return l.tasks.fallback == Deny && len(l.tasks.allow)+len(l.tasks.ask) == 0
	})
}

// taskRules returns those of one layer. The project's ask unless they say otherwise.
func (p *Policy) taskRules(layer int) *commandRules {
	rules := p.layers[layer].tasks
	if layer == 0 && rules.fallback == "" {
		rules.fallback, rules.fallbackAt.rule = Ask, "tasks.default: ask (default)"
	}
	return &rules
}

// summariseFamily leaves out what is as it is by default.
func (p *Policy) summariseFamily(add func(string, ...string)) {
	layers := slices.Clone(p.layers)
	layers[0].tasks = *p.taskRules(0)
	if slices.ContainsFunc(p.layers, func(l layer) bool { return l.tasks.fallback != "" || l.tasks.restricts() || l.tasks.allow != nil }) {
		summariseRules(layers, "children", Allow, func(l layer) commandRules { return l.tasks }, add)
	}
	for i, l := range p.layers {
		label := "messages"
		if i > 0 {
			label = "messages, and only within"
		}
		var rules []string
		if l.messages.fallback.verdict != "" {
			rules = append(rules, string(l.messages.fallback.verdict)+" by default")
		}
		for _, rule := range l.messages.rules {
			rules = append(rules, string(rule.verdict)+" "+rule.pair.String())
		}
		add(label, rules...)
	}
}
