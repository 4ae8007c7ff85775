package match_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"agentgate/boundary/internal/match"
	"agentgate/boundary/shell"
)

func TestTheIndexLosesNoRule(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	line := func(programs, args string) string {
		pick := func(from string) string { words := strings.Fields(from); return words[r.IntN(len(words))] }
		text := pick(programs)
		for range r.IntN(4) {
			text += " " + pick(args)
		}
		return text
	}
	for range 800 {
		subject := &match.Subject{Part: shell.Script(line("git /bin/git x", "a b ab -C -f -- $x ''"))[0], Installed: true}
		var set match.Set
		permitted, best := false, match.No
		for range 8 {
			rule, err := match.Parse(line("git git git git ./x g*", "a b a* * -f -- ''"))
			if err != nil {
				t.Fatal(err)
			}
			if rule.Permits(subject) && rule.Catches(subject) != match.Yes {
				t.Fatalf("%s permits %s and does not catch it", rule.Text, subject)
			}
			set.Add(rule)
			permitted, best = permitted || rule.Permits(subject), max(best, rule.Catches(subject))
		}
		if _, fit := set.Catch(subject); fit != best || set.Permit(subject) >= 0 != permitted {
			t.Fatalf("%s: the set disagrees with its rules %v", subject, set.Rules)
		}
	}
}
