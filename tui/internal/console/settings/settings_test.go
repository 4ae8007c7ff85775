package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"agentgate/runner"
	"agentgate/tui/internal/console/attention"
	"agentgate/tui/internal/console/keys"
)

func load(t *testing.T, text string) (Settings, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "console.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "# mine\ntheme: light\nbell: false\nnotify: off\nkeys:\n  approve: [Y, f2] # loud\n  inbox: 0\n  attached:\n    prefix: ctrl+a\n  tasks.pause: z space\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n" + clean, strings.ReplaceAll(clean, " ", "\u00a0")} {
		s, err := load(t, text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		got := []any{s.Theme, s.Attention, s.Keys.Approve.Keys(), keys.Name(s.Keys.ToInbox), s.Keys.Attached.PrefixByte(), s.Keys.Tasks.Pause.Keys()}
		want := []any{Light, attention.Ways{Title: true}, []string{"Y", "f2"}, "0", byte(1), []string{"z", " "}}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestNoSettingsAreTheDefaults(t *testing.T) {
	if s, err := Load(t.TempDir()); err != nil || !reflect.DeepEqual(s, Default()) {
		t.Errorf("no file: %v", err)
	}
	for _, text := range []string{"", "# nothing\n", "keys:\n"} {
		if s, err := load(t, text); err != nil || !reflect.DeepEqual(s, Default()) {
			t.Errorf("%q: %v", text, err)
		}
	}
	if c, found := Default().Keys.Clash(); found {
		t.Errorf("the default keys clash: %v", c)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"bell: true\nbel: false":             `console.yaml:2: "bel" is not a setting`,
		"theme: pink":                        `:1: "pink" is not a theme`,
		"\ntitle: 3":                         ":2: title must be true or false",
		"bell: true\nbell: false":            ":2: bell was given on line 1",
		"bell: true\nkeys:\n\tquit: x":       ":3: this is not valid YAML: it is indented with a tab",
		"```yaml\nbell: no\n```":             ":1: this is a Markdown fence",
		"- a":                                ":1: names with values",
		"keys:\n  aprove: a":                 `:2: "aprove" is not an action`,
		"keys:\n  approve: cmd+y":            `:2: "cmd+y" is not a key`,
		"keys:\n  approve:":                  ":2: approve has no key",
		"keys:\n  open: o\n  approve: enter": ":3: enter opens, and never approves",
		"keys:\n  approve: j":                ":2: j is the key of both approve and down",
		"keys:\n  tasks.stop: q":             ":2: q is the key of both quit and tasks.stop",
		"keys:\n  attached.prefix: a":        ":2: attached.prefix takes one control key",
		"theme: caf\xe9":                     ":1: ",
		strings.Repeat("[", 20_000):          ":1: this is not valid YAML",
		strings.Repeat("# a\n", 20_000):      "fixed limit of 32 KiB",
	} {
		_, err := load(t, text)
		if err == nil {
			t.Errorf("%.40q was accepted", text)
		} else if e := runner.AsError(err); e.Code != runner.Invalid || e.Hint == "" || !strings.Contains(e.Error(), want) {
			t.Errorf("%.40q: got %+v, want %q", text, e, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("theme: dark\nkeys: {quit: [x, ctrl+q], tasks: {stop: X}}")
	f.Add("? a\n: &b !c *d\n<<: |\n x")
	f.Fuzz(func(t *testing.T, text string) {
		s, fault := parse(text)
		if c, found := s.Keys.Clash(); fault == nil && found {
			t.Errorf("accepted with %v", c)
		}
	})
}
