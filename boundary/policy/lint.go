package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentgate/boundary/internal/yamltree"
)

// Lint returns a warning for each rule of the project's policy that can never
// decide anything, in the order of the file. It reports only what is certain.
func (p *Policy) Lint() []*Error {
	k := linter{source: p.recipe.Source}
	own, err := decode(k.source, "") // without what it inherits
	if err != nil {
		return nil // it has compiled before
	}
	bounds := []layer{p.project.layer, p.ceiling.layer}
	k.layer(own.layer, bounds)
	if own.exec.allow != nil && !p.project.exec.fallback.Stricter(Allow) && len(own.exec.allow[0].origins) > 0 {
		k.warn(own.exec.allow[0].origins[0].Position, "set exec.default to ask or deny", "exec.allow has no effect while exec.default is allow")
	}
	for _, named := range []map[string][]layer{own.roles, own.phases} {
		for _, layers := range named {
			k.layer(layers[0], append(bounds, layers[0]))
		}
	}
	for _, rule := range slices.Concat(own.network.allow, own.network.ask, own.network.services) {
		if to, one := rule.Example(); one {
			if f, _ := p.judgeNetwork(to, true); f.verdict == Deny {
				k.warn(rule.Position, "remove it, or narrow the stricter rule", "%s is not reached, as it is overruled by %s", to, f.rule)
			}
		}
	}
	k.dropped(p, own)
	k.actions(p, own)
	k.toolServers(p)
	slices.SortFunc(k.warnings, func(a, b *Error) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Message, b.Message))
	})
	return k.warnings
}

type linter struct {
	source   Source
	warnings []*Error
}

func (k *linter) warn(at yamltree.Position, hint, format string, args ...any) {
	k.warnings = append(k.warnings, k.source.errorAt(at, fmt.Sprintf(format, args...), hint))
}

// layer looks at l's rules beside the layers that hold whenever it does.
func (k *linter) layer(l layer, bounds []layer) {
	var never []*pathList
	var exec, commands, tasks []commandRules
	for _, b := range bounds {
		never, exec, commands = append(never, b.never...), append(exec, b.exec), append(commands, b.commands)
		tasks = append(tasks, b.tasks)
	}
	for _, list := range l.never {
		k.paths(list, nil)
	}
	k.paths(l.read, never)
	k.paths(l.write, never)
	for verdict, lists := range map[Verdict][]*ruleList{Allow: l.exec.allow, Ask: l.exec.ask, Deny: l.exec.deny} {
		k.rules(verdict, lists, exec)
	}
	for verdict, lists := range map[Verdict][]*ruleList{Allow: l.tasks.allow, Ask: l.tasks.ask, Deny: l.tasks.deny} {
		k.rules(verdict, lists, tasks)
	}
	k.rules(Ask, l.commands.ask, commands)
	k.rules(Deny, l.commands.deny, commands)
}

func (k *linter) paths(list *pathList, never []*pathList) {
	if list == nil {
		return
	}
	listed := false
	for i, pattern := range list.List {
		at := list.origins[i].Position
		switch {
		case pattern.Except && !listed:
			k.warn(at, "an exception holds only for the patterns before it in the same list; to be rid of a preset's, write extends: none",
				"%q can never match, as no pattern comes before it", pattern.Text)
		case pattern.Except:
		case slices.ContainsFunc(never, func(n *pathList) bool { return pattern.Within(n.List) }):
			k.warn(at, "remove it, or narrow the never rule", "%q can never match, as files.never hides all of it", pattern.Text)
		case pattern.Within(list.List[max(i-200, 0):i]): // the window keeps a long list quick
			k.warn(at, "remove it", "%q adds nothing to the patterns before it", pattern.Text)
		}
		listed = listed || !pattern.Except
	}
}

func (k *linter) rules(verdict Verdict, lists []*ruleList, bounds []commandRules) {
	for _, list := range lists {
		for i := range list.Rules {
			rule, at := &list.Rules[i], list.origins[i].Position
			by := ""
			for _, b := range bounds {
				for _, held := range slices.Concat(b.deny, b.ask) {
					stricter := slices.Contains(b.deny, held) && verdict != Deny || verdict == Allow
					if n := held.Including(rule); stricter && n >= 0 && by == "" {
						by = held.origins[n].rule
					}
				}
				permits := slices.Concat(b.allow, b.ask)
				if by == "" && b.fallback.Stricter(verdict) && !slices.ContainsFunc(permits, func(l *ruleList) bool { return l.Names(rule) }) {
					by = b.fallbackAt.rule
				}
			}
			if by != "" {
				k.warn(at, "remove it, or narrow the stricter rule", "%q can never decide, as it is overruled by %s", rule.Text, by)
			} else if n := list.Including(rule); n >= 0 && n < i {
				k.warn(at, "remove it", "%q adds nothing to %q", rule.Text, list.Rules[n].Text)
			}
		}
	}
}

// dropped names what the policy asks for and will not get.
func (k *linter) dropped(p *Policy, own *document) {
	root, err := k.source.tree()
	if err != nil {
		return
	}
	const hint = "remove it, or permit it in the ceiling"
	mounts := p.Mounts()
	for i, mount := range p.expand(own.mounts) {
		if !slices.Contains(mounts, mount) {
			k.warn(root.Get("mounts").Items[i].Position, hint, "the mount %s is not wholly permitted", mount)
		}
	}
	env := p.Env()
	for _, name := range slices.Sorted(maps.Keys(own.env)) {
		if _, found := slices.BinarySearchFunc(env, name, func(entry, name string) int {
			key, _, _ := strings.Cut(entry, "=")
			return strings.Compare(key, name)
		}); !found {
			k.warn(root.Get("env").Get(name).Position, hint, "the variable %s is not permitted, and is not set", name)
		}
	}
	skills := p.Skills()
	for name := range own.skills {
		if !slices.ContainsFunc(skills, func(s Skill) bool { return s.Name == name }) {
			k.warn(root.Get("skills").Get(name).Position, hint, "the skill %s is not permitted", name)
		}
	}
}
