package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// RunManual runs the examples of each page as a script of its own. If dir holds
// a script at the page's path below docs, that comes first and makes the page's project.
func (r *Rig) RunManual(t *testing.T, dir string, pages []string) {
	t.Helper()
	scripts := t.TempDir()
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		if fenced(string(text), "console") == nil && fenced(string(text), "sh") == nil {
			continue
		}
		name := strings.TrimSuffix(strings.TrimPrefix(page, "docs/"), ".md") + ".txtar"
		archive, err := txtar.ParseFile(filepath.Join(dir, name))
		if os.IsNotExist(err) {
			archive = &txtar.Archive{Comment: []byte("repo\n")}
		} else if err != nil {
			t.Fatal(err)
		}
		archive.Comment = fmt.Appendf(nil, "%sexamples $CHECKOUT/%s\n", archive.Comment, page)
		if err := os.WriteFile(filepath.Join(scripts, "manual-"+strings.ReplaceAll(name, "/", "-")), txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	r.Run(t, scripts)
}

// An example is one command of a console block, and what the page says that it prints.
type example struct {
	command string
	output  []string
}

// examples runs a page's console blocks in one shell. Of its sh blocks, which
// need a person or an agent, it checks only the names.
func (s *script) examples(args []string) {
	page := s.ReadFile(args[0])
	for _, line := range fenced(page, "sh") {
		s.checkNames(line)
	}
	examples := parseExamples(fenced(page, "console"))
	result := func(i int, kind string) string { return filepath.Join(s.work, fmt.Sprint(".example-", i, ".", kind)) }
	var session strings.Builder
	for i, e := range examples {
		fmt.Fprintf(&session, "{ %s\n} >'%s' 2>&1; echo $? >'%s'\n", e.command, result(i, "out"), result(i, "code"))
	}
	s.exits([]string{"0", "bash", "-c", session.String()})
	for i, e := range examples {
		output, code := s.ReadFile(result(i, "out")), strings.TrimSpace(s.ReadFile(result(i, "code")))
		s.Logf("$ %s\n%s", e.command, output)
		if err := e.check(output, code); err != nil {
			s.Fatalf("%s: %v", e.command, err)
		}
	}
}

// fenced returns the lines of all the blocks in a language.
func fenced(page, language string) (lines []string) {
	inside := false
	for line := range strings.SplitSeq(page, "\n") {
		if info, fence := strings.CutPrefix(strings.TrimSpace(line), "```"); fence {
			inside = !inside && info == language
		} else if inside {
			lines = append(lines, line)
		}
	}
	return lines
}

func parseExamples(lines []string) (examples []example) {
	for _, line := range lines {
		command, prompted := strings.CutPrefix(line, "$ ")
		if prompted || len(examples) == 0 {
			examples = append(examples, example{command: command})
		} else if last := &examples[len(examples)-1]; strings.HasSuffix(last.command, `\`) {
			last.command += "\n" + line
		} else {
			last.output = append(last.output, line)
		}
	}
	return examples
}

func (e example) check(output, code string) error {
	want := "0"
	if note := regexp.MustCompile(`# exits (\d+)`).FindStringSubmatch(e.command); note != nil {
		want = note[1]
	}
	if code != want {
		return fmt.Errorf("it exited %s, want %s", code, want)
	}
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	rest := e.output
	for line := range strings.Lines(output + "\n") {
		for len(rest) > 0 && strings.Trim(rest[0], " …") == "" {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			return nil
		}
		pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(rest[0])), "…", ".*")
		if regexp.MustCompile("^" + pattern + "$").MatchString(squeeze(line)) {
			rest = rest[1:]
		}
	}
	if len(rest) > 0 {
		return fmt.Errorf("it did not print %q", rest[0])
	}
	return nil
}

// helpOf returns the help of the command that words begin with.
func (s *script) helpOf(words []string) string {
	for n := 0; ; n++ {
		out, err := s.ask(s.Getenv("AGENTGATE_HOME"), slices.Concat(words[:n], []string{"--help"})...)
		s.Check(err)
		help := string(out)
		if n == len(words) || !strings.Contains(help, " [command]\n") {
			return help
		}
		if !strings.Contains(help, "\n  "+words[n]+" ") {
			s.Fatalf("there is no command %q", strings.Join(words[:n+1], " "))
		}
	}
}

// checkNames fails if a line names a command, flag or make target that there is not.
func (s *script) checkNames(line string) {
	for _, call := range regexp.MustCompile(`(?:^|[\s(/])agentgate((?: [a-z]+\b)+)([^#|;&]*)`).FindAllStringSubmatch(line, -1) {
		help := s.helpOf(strings.Fields(call[1]))
		flags, _, _ := strings.Cut(call[2], " -- ")
		if strings.HasPrefix(call[1], " run ") {
			continue // flags after a task's command are that command's
		}
		for _, flag := range regexp.MustCompile(`\s--?[a-zA-Z][a-z-]*`).FindAllString(flags, -1) {
			if !regexp.MustCompile(flag + `[\s,]`).MatchString(help) {
				s.Fatalf("%s: there is no flag%s", line, flag)
			}
		}
	}
	if target := regexp.MustCompile(`^make ([a-z]+)`).FindStringSubmatch(line); target != nil {
		if !strings.Contains(s.ReadFile(filepath.Join(s.rig.checkout, "Makefile")), "\n"+target[1]+":") {
			s.Fatalf("%s: there is no such target", line)
		}
	}
}
