package form

import (
	"slices"
	"testing"

	"agentgate/store"
)

func TestAnAgentGetsNoShell(t *testing.T) {
	home := t.TempDir()
	for command, want := range map[string]store.Words{
		"claude":                     {"claude"},
		" codex fix the build ":      {"codex", "fix", "the", "build"},
		`claude "fix it"`:            {"claude", "fix it"},
		`claude --model x 'fix it?'`: {"claude", "--model", "x", "fix it?"},
		"gemini don't break #3; ok?": {"gemini", "don't break #3; ok?"},
		`claude "unclosed`:           {"claude", `"unclosed`},
		"claudette && ls":            {"sh", "-c", "claudette && ls"},
	} {
		if spec, err := specOf(command, home, "", "", []string{"HOME=" + home}); err != nil || !slices.Equal(spec.Command, want) {
			t.Errorf("%q: got %q, %v", command, spec.Command, err)
		}
	}
}
