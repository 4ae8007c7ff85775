package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/internal/match"
	"agentgate/boundary/shell"
)

// A Part is one thing that a command does, with the verdict on it.
type Part struct {
	shell.Part
	Verdict Verdict
	Rule    string
	// Decided marks the part that gave the ruling its verdict and rule.
	Decided bool
	// Granted is set if a grant turned an ask into this allow.
	Granted bool

	// grant is the rule that would do so, or empty if none can.
	grant string
}

// Exec judges a program that is to start inside the sandbox, with every part
// that its arguments show it would start or write.
func (p *Policy) Exec(args []string) Ruling { return p.judge(request{parts: shell.Args(args)}) }

// ExecScript is [Policy.Exec] for a shell string.
func (p *Policy) ExecScript(script string) Ruling {
	return p.judge(request{parts: shell.Script(script)})
}

// Launch is [Policy.Exec] for a gate that sees every exec. program is the file
// that is executed, as an absolute path: args[0] is only what it is told that
// its name is. Under a default of allow, a part that cannot be known yet is no
// reason to ask, as the gate judges it when it starts.
func (p *Policy) Launch(program string, args []string) Ruling {
	r := request{watched: true}
	if len(args) > 0 {
		if r.alias, args = path.Base(args[0]), args[1:]; path.Base(program) == "busybox" && r.alias != "busybox" {
			args = append([]string{r.alias}, args...)
		}
	}
	r.parts = shell.Args(append([]string{program}, args...))
	r.parts, r.own = p.splitOwn(r)
	return p.judge(r)
}

// Command judges a host command or an [Action]: Ask or Deny.
func (p *Policy) Command(args []string) Ruling {
	return p.judge(request{host: true, parts: shell.Args(args)})
}

// GatesExec reports whether any exec could be other than allowed. If not, a
// gate need not wait for a verdict.
func (p *Policy) GatesExec() bool {
	return p.HasRego() || slices.ContainsFunc(p.layers, func(l layer) bool { return l.exec.restricts() })
}

// RecordsExec reports whether each exec goes to the journal. It does unless the
// project's policy or the ceiling turns that off, and no layer insists on it.
func (p *Policy) RecordsExec() bool {
	return p.project.exec.record != "false" && p.ceiling.exec.record != "false" ||
		slices.ContainsFunc(p.layers, func(l layer) bool { return l.exec.record == "true" })
}

// A request is a command to be judged.
type request struct {
	parts         []shell.Part
	host, watched bool
	// action is set for a host command that is to run as an action instead.
	action bool
	// child is set for the command of a child task.
	child bool
	// alias is the name that the first part's program is started under.
	alias string
	// own is set if that program is one that an agent starts for its own sake.
	own ownExec
}

func (p *Policy) judge(r request) Ruling {
	subjects := p.subjects(r)
	if r.host {
		if a, rule := p.actionOf(subjects); a != nil {
			return p.judgeAction(r, subjects, a, rule)
		}
	}
	parts, pinned := p.judgeParts(r, subjects)
	for i := range parts {
		if part := &parts[i]; r.host && part.Verdict == Allow && part.Kind != shell.Passive {
			part.Verdict, part.Rule = Ask, "a host command always takes a decision"
		}
	}
	if p.HasRego() {
		p.consultOnParts(r, parts, pinned)
	}
	for i := range parts {
		switch part, s := &parts[i], &subjects[i]; {
		case r.host || r.child:
		case asksOperator(s):
			part.Verdict, part.Rule = Allow, "a task can always ask through agentgate"
		case part.Verdict == Ask && !pinned[i]:
			p.applyGrants(part, s)
		}
	}
	return rulingOf(parts, subjects)
}

// asksOperator picks the sandbox's own agentgate. All it can do is make a
// request, which is judged in its turn.
func asksOperator(s *match.Subject) bool {
	return s.Kind == shell.Program && s.Name() == "agentgate" && s.Installed && s.Altered == ""
}

// judgeParts gives each part the strictest verdict of the layers' YAML rules.
// pinned marks those that the ceiling does not allow, which no grant can loosen.
func (p *Policy) judgeParts(r request, subjects []match.Subject) (parts []Part, pinned []bool) {
	parts, pinned = make([]Part, len(subjects)), make([]bool, len(subjects))
	for i, s := range subjects {
		parts[i] = Part{Part: s.Part, Verdict: Allow}
	}
	findings := make([]finding, len(subjects))
	for n := range p.layers {
		rules := &p.layers[n].exec
		if r.action {
			rules = &commandRules{deny: p.layers[n].commands.deny}
		} else if r.host {
			rules = &p.layers[n].commands
		} else if r.child {
			rules = p.taskRules(n)
		}
		for i := range subjects {
			var parent finding
			if at := subjects[i].Parent; at >= 0 {
				parent = findings[at]
			}
			f := rules.judge(&subjects[i], parent, r.watched)
			if i == 0 && r.own.rule != "" && f.verdict != Allow {
				f = r.own.rulesFor(&p.layers[n]).judge(&subjects[i], parent, r.watched)
			}
			findings[i] = f
			if f.verdict.Stricter(parts[i].Verdict) || f.verdict == parts[i].Verdict && parts[i].Rule == "" {
				parts[i].Verdict, parts[i].Rule = f.verdict, f.rule
			}
			pinned[i] = pinned[i] || p.layers[n].ceiling && f.verdict != Allow
		}
	}
	return parts, pinned
}

// subjects says of each part what its place tells about its program.
func (p *Policy) subjects(r request) []match.Subject {
	if len(r.parts) == 0 {
		r.parts = []shell.Part{{Kind: shell.Program, Words: []shell.Word{{Text: ":"}}, Parent: -1}}
	}
	// Passive parts go by the verdict on the rest. With no rest, the default decides.
	alone := !slices.ContainsFunc(r.parts, func(part shell.Part) bool { return part.Kind != shell.Passive })
	subjects := make([]match.Subject, len(r.parts))
	for i, part := range r.parts {
		program := part.Words[0].Text
		s := match.Subject{Part: part, Installed: !strings.Contains(program, "/") || p.task.installed(path.Clean(program))}
		if project := p.task.Project; project != "/" && hostfile.Within(path.Clean(program), project) && path.Clean(program) != project {
			s.Local = "." + path.Clean(program)[len(project):]
		}
		if s.Kind == shell.Passive && (alone || !s.Installed) {
			s.Kind = shell.Program
		}
		subjects[i] = s
	}
	subjects[0].Alias = r.alias
	return subjects
}

// rulingOf lets the first of the strictest parts decide.
func rulingOf(parts []Part, subjects []match.Subject) Ruling {
	at := 0
	for i, part := range parts {
		if part.Verdict.Stricter(parts[at].Verdict) || part.Verdict == parts[at].Verdict && parts[at].Rule == "" {
			at = i
		}
	}
	part := &parts[at]
	part.Decided = true
	r := Ruling{Verdict: part.Verdict, Rule: part.Rule, Parts: parts}
	switch {
	case r.Rule == "":
		r.Rule = "exec.default: allow (default)"
	case r.Verdict == Allow:
	case part.Kind == shell.Write:
		r.Rule += ", for the write to " + brief(part.Words[1].Text)
	case part.Kind == shell.Unknown:
		r.Rule += fmt.Sprintf(", as what `%s` runs cannot be told", brief(part.String()))
	case part.Altered != "":
		r.Rule += fmt.Sprintf(", for `%s` with %s set", brief(part.String()), brief(part.Altered))
	case len(parts) > 1 || !subjects[at].Installed:
		r.Rule += fmt.Sprintf(", for `%s`", brief(part.String()))
	}
	return r
}

// brief cuts a request to a length that suits a rule's one line.
func brief(text string) string { return cut(text, 80) }

func cut(text string, runes int) string {
	count := 0
	for i := range text {
		if count++; count > runes {
			return text[:i] + "…"
		}
	}
	return text
}
