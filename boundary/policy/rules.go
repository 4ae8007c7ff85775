package policy

import (
	"cmp"
	"slices"
	"strings"

	"agentgate/boundary/internal/match"
	"agentgate/boundary/shell"
)

// commandRules are one layer's exec, commands or tasks key.
type commandRules struct {
	// fallback is the verdict of the default key, and empty if it is unset.
	fallback   Verdict
	fallbackAt origin
	// The first list of each is the layer's own, and the rest its preset's.
	allow, ask, deny []*ruleList
	// record is "true", "false", or empty if it is unset.
	record string
}

type ruleList struct {
	match.Set
	origins []origin
}

func (d *decoder) commandRules(v value, verdicts ...Verdict) (r commandRules) {
	known := fields{"default": func(v value) {
		if v.Text == string(Allow) && verdicts[0] != Allow {
			d.fail(v, "write ask: each host command takes a decision", "no rule can allow a host command")
		}
		r.fallback, r.fallbackAt = oneOf(d, v, verdicts...), d.origin(v, v.Text)
	}}
	lists := map[Verdict]*[]*ruleList{Allow: &r.allow, Ask: &r.ask, Deny: &r.deny}
	for _, verdict := range verdicts {
		known[string(verdict)] = func(v value) { *lists[verdict] = []*ruleList{d.ruleList(v)} }
	}
	if strings.HasSuffix(v.path, "exec") {
		known["record"] = func(v value) { r.record = oneOf(d, v, "true", "false") }
	}
	d.fields(v, known)
	return r
}

func (d *decoder) ruleList(v value) *ruleList {
	l := &ruleList{}
	d.items(v, func(v value) {
		rule, err := match.Parse(d.pattern(v))
		if err != nil {
			d.fail(v, `write a program and its arguments, such as "git push *"; each part of a shell string is judged alone`, "%q is not a valid rule: %v", v.Text, err)
			return
		}
		l.Add(rule)
		l.origins = append(l.origins, d.origin(v, v.Text))
	})
	return l
}

// inherit keeps the preset's deny rules, and its other keys where r has none.
func (r *commandRules) inherit(preset commandRules) {
	if r.fallback == "" {
		r.fallback, r.fallbackAt = preset.fallback, preset.fallbackAt
	}
	if r.allow == nil {
		r.allow = preset.allow
	}
	if r.ask == nil {
		r.ask = preset.ask
	}
	r.deny = slices.Concat(r.deny, preset.deny)
}

// restricts reports whether any program could get other than an allow.
func (r *commandRules) restricts() bool {
	filled := func(l *ruleList) bool { return len(l.Rules) > 0 }
	return r.fallback.Stricter(Allow) || slices.ContainsFunc(r.ask, filled) || slices.ContainsFunc(r.deny, filled)
}

// A finding is one layer's verdict on one part. Its rule is empty if the layer
// has nothing to say.
type finding struct {
	verdict Verdict
	rule    string
	// spelled counts the part's words that a permitting rule spells out. Such a
	// rule also permits what those words start: "sudo make install".
	spelled int
}

// judge gives this layer's verdict on a part, given its verdict on the parent.
// With watched, what cannot be known yet is left until it starts.
func (r *commandRules) judge(s *match.Subject, parent finding, watched bool) finding {
	f := r.permit(s, parent)
	if s.Kind == shell.Unknown && !watched && f.verdict == Allow && r.restricts() {
		f = finding{verdict: Ask, rule: "no rule allows what cannot be known"}
	}
	for _, held := range []struct {
		verdict Verdict
		lists   []*ruleList
	}{{Deny, r.deny}, {Ask, r.ask}} {
		for _, l := range held.lists {
			switch at, fit := l.Catch(s); {
			case fit == match.Yes && !f.verdict.Stricter(held.verdict):
				f.verdict, f.rule = held.verdict, l.origins[at].rule
			case fit == match.Maybe && !watched && f.verdict == Allow:
				f = finding{verdict: Ask, rule: "it may come to match " + l.origins[at].rule}
			}
		}
	}
	return f
}

// permit gives the loosest verdict that the layer has for a part.
func (r *commandRules) permit(s *match.Subject, parent finding) finding {
	f := finding{verdict: cmp.Or(r.fallback, Allow), rule: r.fallbackAt.rule}
	for _, let := range []struct {
		verdict Verdict
		lists   []*ruleList
	}{{Allow, r.allow}, {Ask, r.ask}} {
		for _, l := range let.lists {
			if let.verdict.Stricter(f.verdict) {
				continue
			}
			if at := l.Permit(s); at >= 0 {
				return finding{let.verdict, l.origins[at].rule, l.Rules[at].Spelled()}
			}
		}
	}
	if s.At < parent.spelled && s.Kind != shell.Unknown && f.verdict.Stricter(parent.verdict) {
		if parent.spelled -= s.At; s.InScript {
			parent.spelled = len(s.Words)
		}
		return parent
	}
	if s.Kind == shell.Passive && s.Installed && s.Altered == "" {
		return finding{verdict: Allow}
	}
	return f
}
