package policy

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"agentgate/policies"
)

func FuzzMarkdown(f *testing.F) {
	f.Add("# Rules\n  ```yaml agentgate\n  version: 1\n  ```\n````\n```agentgate\n```\n````\n")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := block("AGENTS.md", text); err == nil && !s.IsZero() {
			if lines := strings.Split(text, "\n"); !strings.Contains(strings.ToLower(lines[s.Line-1]), "agentgate") || len(s.Text) >= len(text) {
				t.Errorf("line %d is taken to open %q", s.Line, s.Text)
			}
		}
		fence := strings.Repeat("`", strings.Count(text, "`")+3)
		if s, err := block("AGENTS.md", fence+"\n"+text+"\n"+fence+"\n"); err != nil || !s.IsZero() {
			t.Errorf("a quoted example gives %q, %v", s.Text, err)
		}
	})
}

func FuzzProfile(f *testing.F) {
	for _, name := range policies.Agents() {
		text, _ := policies.Agent(name)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decodeAgent("own", Source{Name: "own.yaml", Text: []byte(text)}); err != nil && !strings.Contains(err.Error(), "own.yaml") {
			t.Errorf("the error does not say where: %v", err)
		}
	})
}

func FuzzBase(f *testing.F) {
	f.Add("http://localhost:8080/v1/")
	f.Add("https://API.example.com")
	f.Fuzz(func(t *testing.T, text string) {
		if base, err := ParseBase(text); err == nil {
			if again, err := ParseBase(base.URL); err != nil || !again.Holds(base.to) {
				t.Errorf("%q reads as %+v, and that as %+v, %v", text, base, again, err)
			}
		}
	})
}

func FuzzSize(f *testing.F) {
	f.Add("1.5 GiB")
	f.Add("2000kB")
	f.Fuzz(func(t *testing.T, text string) {
		if n, ok := parseSize(text); ok && n < 1<<53 {
			if again, ok := parseSize(formatSize(n)); n < 0 || !ok || again != n {
				t.Errorf("%q reads as %d, and %s as %d", text, n, formatSize(n), again)
			}
		}
	})
}

func FuzzWildcard(f *testing.F) {
	f.Add("a*b*b", "abb")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		like, err := regexp.Compile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `\z`)
		if got := newWildcard(pattern).matches(text); err == nil && utf8.ValidString(text) && got != like.MatchString(text) {
			t.Errorf("%q on %q gives %t", pattern, text, got)
		}
	})
}

func FuzzExplain(f *testing.F) {
	p, err := Compile(Source{Name: "agentgate.yaml", Text: []byte(`
network: {allow: ["GET a.example/b/**", "*.c.example:8080"]}
tools: {notes: {command: [notes], allow: ["read_*"], arguments: {read_one: {a.b: ["x*", null]}}}}`)}, Options{})
	if err != nil {
		f.Fatal(err)
	}
	for _, subject := range []string{"GET https://a.example/b/c?d", "[::1]:80", `notes__read_one {"a": [{"b": "xy"}]}`, "t1 -> t2", "src/../a/"} {
		f.Add(subject)
	}
	f.Fuzz(func(t *testing.T, subject string) {
		for _, kind := range Kinds() {
			if ruling, err := p.Explain(kind, subject); err == nil && (ruling.Rule == "" || kind == "command" && ruling.Verdict == Allow) {
				t.Errorf("the %s %q gets %+v", kind, subject, ruling)
			}
		}
	})
}
