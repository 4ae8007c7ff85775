package policy

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/internal/glob"
	"agentgate/boundary/shell"
)

// A Use is what one or more tasks did.
type Use struct {
	// Task says where the programs lie. Only Project and ReadOnly matter.
	Task            Task
	Execs, Commands [][]string
	// Written holds paths in the project.
	Written []string
	// Reached holds where they connected to.
	Reached []Destination
}

// crowd is the number of rules for one program, or of files in one folder,
// past which one wider rule stands for them.
const crowd = 8

// Suggest returns the least policy that covers a use, as YAML. A comment names
// each command that no rule can cover.
func Suggest(use Use) []byte {
	p := (&Policy{project: &document{}, ceiling: &document{}}).For(use.Task)
	text := []byte("version: 1\nextends: default\n\nfiles:\n")
	text = appendList(text, "write", suggestPaths(use.Written))

	rules, left := p.suggestRules(use.Execs, false)
	text = append(text, "\nexec:\n  default: ask\n"...)
	text = appendList(appendUncovered(text, left), "allow", rules)

	if len(use.Reached) > 0 {
		hosts := map[string]bool{}
		for _, to := range use.Reached {
			hosts[to.Address()] = true
		}
		text = appendList(append(text, "\nnetwork:\n  default: ask\n"...), "allow", slices.Sorted(maps.Keys(hosts)))
	}

	rules, left = p.suggestRules(use.Commands, true)
	if len(left) > 0 {
		return appendUncovered(append(text, "\ncommands:\n  default: ask\n"...), left)
	}
	return appendList(append(text, "\ncommands:\n  default: deny\n"...), "ask", rules)
}

func (p *Policy) suggestRules(commands [][]string, host bool) (rules, uncovered []string) {
	byProgram, left := map[string]map[string]bool{}, map[string]bool{}
	for _, args := range commands {
		for _, s := range p.subjects(request{parts: shell.Args(args)}) {
			rule := shortRule(&s)
			switch {
			case s.Kind == shell.Passive && s.Altered == "", !host && asksOperator(&s):
			case rule == "" || !utf8.ValidString(rule) || strings.ContainsFunc(rule, misleads):
				left[brief(s.String())] = true
			default:
				program := ruleProgram(&s)
				if again := temporary(program); again != "" && !host {
					program, rule = again, again+strings.TrimPrefix(rule, program)
				}
				if byProgram[program] == nil {
					byProgram[program] = map[string]bool{}
				}
				byProgram[program][rule] = true
			}
		}
	}
	for program, some := range byProgram {
		if len(some) > crowd || some[program+" *"] {
			rules = append(rules, program+" *")
		} else {
			rules = slices.AppendSeq(rules, maps.Keys(some))
		}
	}
	slices.Sort(rules)
	return rules, slices.Sorted(maps.Keys(left))
}

// temporary returns a pattern for a program in a folder under /tmp, such as a Go
// test, since the folder has another name in each run. It is empty for any other.
func temporary(program string) string {
	below, ok := strings.CutPrefix(program, "/tmp/")
	if !ok || !strings.Contains(below, "/") {
		return ""
	}
	return "/tmp/" + strings.Repeat("*/", strings.Count(below, "/")) + path.Base(below)
}

// suggestPaths names each file, or its folder if that holds a crowd of them.
func suggestPaths(written []string) []string {
	names, below := map[string]bool{}, map[string]int{}
	for _, name := range written {
		if name, inside := clean(name); inside && name != "" && !names[name] {
			names[name] = true
			top, _, _ := strings.Cut(name, "/")
			below[top]++
		}
	}
	// A crowd is covered by the deepest folder that all of it shares.
	shared, patterns := map[string]string{}, map[string]bool{}
	for name := range names {
		top, _, _ := strings.Cut(name, "/")
		if below[top] <= crowd {
			patterns[pathPattern(name)] = true
			continue
		}
		if shared[top] == "" {
			shared[top] = name
		}
		for !hostfile.Within(name, shared[top]) {
			shared[top] = path.Dir(shared[top])
		}
	}
	for _, folder := range shared {
		patterns[pathPattern(folder)] = true
	}
	return slices.Sorted(maps.Keys(patterns))
}

func pathPattern(name string) string {
	return strings.Map(func(r rune) rune {
		if misleads(r) {
			return '?'
		}
		return r
	}, glob.Escape(name))
}

func appendList(text []byte, key string, items []string) []byte {
	if len(items) == 0 {
		return fmt.Appendf(text, "  %s: []\n", key)
	}
	text = fmt.Appendf(text, "  %s:\n", key)
	for _, item := range items {
		text = fmt.Appendf(text, "    - %q\n", item)
	}
	return text
}

func appendUncovered(text []byte, commands []string) []byte {
	for i, command := range commands {
		if i == crowd {
			return fmt.Appendf(text, "  # …and %d more.\n", len(commands)-i)
		}
		text = fmt.Appendf(text, "  # No rule can cover %q.\n", command)
	}
	return text
}
