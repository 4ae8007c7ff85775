package policy_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"agentgate/boundary/policy"
)

// BenchmarkVerdict reports the time of a verdict over 1,000 rules, also as a
// share of the time to start `true`.
func BenchmarkVerdict(b *testing.B) {
	const starts = 200
	program, begin := must(exec.LookPath("true")), time.Now()
	for range starts {
		if err := exec.Command(program).Run(); err != nil {
			b.Fatal(err)
		}
	}
	baseline := time.Since(begin) / starts

	rules := func(format string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return `["` + strings.Join(items, `", "`) + `"]`
	}
	many := compile("exec: {default: ask, allow: " + rules("tool%d run *", 500) + ", deny: " + rules("tool%d push -f *", 500) + "}")
	one := compile("exec: {deny: " + rules("git sub%d -f *", 1000) + "}")
	paths := compile("files: {never: " + rules("dir%d/**/*.txt", 1000) + "}")
	rego := must(policy.Compile(withRego("", `deny contains "no" if input.request.program == "rm"`), policy.Options{}))
	for _, c := range []struct {
		name  string
		judge func() policy.Ruling
	}{
		{"exec", func() policy.Ruling { return many.Exec([]string{"/usr/bin/tool250", "run", "-v", "a"}) }},
		{"script", func() policy.Ruling { return many.ExecScript("tool1 run a | tool2 run b && env A=1 tool3 push") }},
		{"one-program", func() policy.Ruling { return one.Exec([]string{"git", "-C", "a", "log", "-3"}) }},
		{"path", func() policy.Ruling { return paths.Read("src/internal/server/handler.go") }},
		{"one-rego-rule", func() policy.Ruling { return rego.Exec([]string{"ls"}) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.judge()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(baseline), "x-true")
		})
	}
}

func BenchmarkDefault(b *testing.B) {
	p := compile("")
	b.Run("compile", func(b *testing.B) {
		for b.Loop() {
			must(policy.Compile(policy.Source{}, policy.Options{}))
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			p.Read("node_modules/@scope/package/dist/esm/index.js")
		}
	})
	b.Run("enter", func(b *testing.B) {
		for b.Loop() {
			p.Enter("node_modules/@scope/package/dist/esm")
		}
	})
}
