package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentgate/boundary/internal/match"
	"agentgate/boundary/shell"
)

// WithGrants returns p with exactly these grants, each a rule such as
// [Ruling.Grants] proposes. A grant turns an ask about a program in the sandbox
// into an allow. It never beats a deny, an ask of the ceiling, or what cannot
// be known, and it has no bearing on host commands.
func (p *Policy) WithGrants(rules []string) (*Policy, error) {
	q := *p
	q.grants = match.Set{}
	for _, text := range rules {
		rule, err := match.Parse(text)
		if err != nil {
			return nil, &Error{Message: fmt.Sprintf("%q is not a valid rule: %v", text, err), Hint: `write a program and its arguments, such as "go test *"`}
		}
		q.grants.Add(rule)
	}
	return &q, nil
}

func (p *Policy) applyGrants(part *Part, s *match.Subject) {
	if at := p.grants.Permit(s); at >= 0 {
		part.Verdict, part.Rule, part.Granted = Allow, "grant: "+p.grants.Rules[at].Text, true
	} else {
		part.grant = shortRule(s)
	}
}

// Grants returns the short rules to show the operator for "always allow": with
// them, the same command is allowed next time. It returns nil if no grant
// would do that, and then only this once can be approved.
func (r Ruling) Grants() []string {
	var rules []string
	for _, part := range r.Parts {
		if part.Verdict != Allow && part.grant == "" {
			return nil
		}
		if part.grant != "" && !slices.Contains(rules, part.grant) {
			rules = append(rules, part.grant)
		}
	}
	return rules
}

// Covers reports whether the approval of r answers next too: all that next
// asks about is a part of r. Ask it of what the approved process starts, so
// that one approval of a shell string is enough. It never covers a deny.
func (r Ruling) Covers(next Ruling) bool {
	if r.Verdict == Deny || next.Verdict == Deny || len(next.Parts) == 0 {
		return false
	}
	return !slices.ContainsFunc(next.Parts, func(asked Part) bool {
		return asked.Verdict == Ask && !slices.ContainsFunc(r.Parts, func(seen Part) bool { return becomes(seen.Part, asked.Part) })
	})
}

// becomes reports whether seen, once expanded, could be actual.
func becomes(seen, actual shell.Part) bool {
	if seen.Words[0].Dynamic || seen.Name() != actual.Name() {
		return slices.Equal(seen.Words, actual.Words)
	}
	want, have := seen.Words[1:], actual.Words[1:]
	retry, retryAt := -1, 0
	for i, j := 0, 0; i < len(want) || j < len(have); {
		switch {
		case i < len(want) && want[i].Dynamic:
			i++
			retry, retryAt = i, j
		case i < len(want) && j < len(have) && sameWord(want[i].Text, have[j].Text):
			i, j = i+1, j+1
		case retry < 0 || retryAt == len(have):
			return false
		default:
			retryAt++
			i, j = retry, retryAt
		}
	}
	return true
}

func sameWord(seen, actual string) bool {
	rest, home := strings.CutPrefix(seen, "~/")
	return seen == actual || home && strings.HasPrefix(actual, "/") && strings.HasSuffix(actual, "/"+rest)
}

// shortRule returns a rule that permits s and its like, or "" if none can. It
// keeps a tool's subcommand, and all the arguments of a program that would do
// anything with others.
func shortRule(s *match.Subject) string {
	args, harmless := s.Plain()
	if !harmless {
		args = s.Words[1:]
	}
	keep, open := keptArguments(s.Name(), args)
	words := []string{ruleProgram(s)}
	for _, arg := range args[:keep] {
		words = append(words, shell.Quote(arg.Text))
	}
	if open {
		words = append(words, "*")
	}
	text := strings.Join(words, " ")
	if rule, err := match.Parse(text); err != nil || !rule.Permits(s) {
		return ""
	}
	return text
}

// ruleProgram returns the first word of a rule for s.
func ruleProgram(s *match.Subject) string {
	switch {
	case s.Kind == shell.Write:
		return ">"
	case s.Installed:
		return shell.Quote(s.Name())
	}
	return shell.Quote(cmp.Or(s.Local, s.Words[0].Text))
}

// keptArguments says how many arguments a short rule spells out, and whether
// any others may follow.
func keptArguments(program string, args []shell.Word) (keep int, open bool) {
	among := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	plain := func(i int) bool { return i < len(args) && !args[i].Dynamic && !strings.HasPrefix(args[i].Text, "-") }
	program = strings.TrimRight(program, "0123456789.")
	switch {
	case program == "python" && len(args) > 1 && args[0].Text == "-m" && plain(1):
		return 2, true
	case among("sh bash dash zsh python node deno perl ruby php lua npx uvx source", program) && plain(0):
		return 1, true
	case among("sh bash dash zsh python node deno perl ruby php lua npx uvx source awk sudo doas su env xargs eval", program),
		among("> rm dd mv chmod chown kill curl wget ssh scp rsync nc", program), program == "":
		return len(args), false
	case !among("git go cargo npm pnpm yarn bun pip uv poetry make just docker podman kubectl helm terraform gh aws gcloud az "+
		"apt apt-get brew bundle gem mvn gradle gradlew dotnet composer systemctl agentgate", program):
		return 0, true
	case !plain(0):
		return len(args), false
	case plain(1) && (among("run exec x dlx tool mod compose stash remote", args[0].Text) || among("gh aws gcloud az", program)):
		return 2, true
	}
	return 1, true
}
