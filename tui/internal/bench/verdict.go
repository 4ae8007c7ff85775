package main

import (
	"fmt"
	"strings"
	"time"

	"agentgate/boundary/policy"
)

// measureVerdict holds a verdict over 1,000 rules against the start of a program.
// The rules share a program or a folder with the subject, so no index can skip
// them all, and the last one is the one that matches.
func measureVerdict(r *rig) ([]figure, error) {
	text := fmt.Sprintf("exec: {deny: %s}\nfiles: {never: %s}\n", manyRules("git sub%d -f *"), manyRules("src/**/part%d/*.txt"))
	p, err := policy.Compile(policy.Source{Name: "bench.yaml", Text: []byte(text)}, policy.Options{})
	if err != nil {
		return nil, err
	}
	s, err := interleave(r.rounds(201),
		func() (time.Duration, error) { return timed(r.command("", "/bin/true").Run) },
		denial(func() policy.Ruling { return p.Exec([]string{"git", "-C", "lib", "sub999", "-f", "origin"}) }),
		denial(func() policy.Ruling { return p.ExecScript("git log | head && env A=1 git sub999 -f") }),
		denial(func() policy.Ruling { return p.Read("src/server/internal/part999/notes.txt") }),
	)
	if err != nil {
		return nil, err
	}
	const against = "starting `/bin/true`"
	return []figure{
		relative("A verdict over 1,000 rules: a program", s[1].median(), against, s[0].median(), 0.1),
		relative("A verdict over 1,000 rules: a shell string of three commands", s[2].median(), against, s[0].median(), 0.1),
		relative("A verdict over 1,000 rules: a path", s[3].median(), against, s[0].median(), 0.1),
	}, nil
}

func manyRules(format string) string {
	rules := make([]string, 1000)
	for i := range rules {
		rules[i] = fmt.Sprintf(format, i)
	}
	return `["` + strings.Join(rules, `", "`) + `"]`
}

// denial is the trial of a verdict, which is too quick to time alone.
func denial(judge func() policy.Ruling) trial {
	const batch = 20
	return func() (time.Duration, error) {
		took, err := timed(func() error {
			for range batch {
				if verdict := judge().Verdict; verdict != policy.Deny {
					return fmt.Errorf("the verdict is %s, not deny", verdict)
				}
			}
			return nil
		})
		return took / batch, err
	}
}
