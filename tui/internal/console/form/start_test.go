package form

import (
	"slices"
	"testing"

	"agentgate/store"
)

func TestACommandGetsAShellOnlyIfItNeedsOne(t *testing.T) {
	for command, want := range map[string]store.Words{
		" go  test -run=X ./... ": {"go", "test", "-run=X", "./..."},
		"make && make test":       {"sh", "-c", "make && make test"},
		`grep "fix it"`:           {"sh", "-c", `grep "fix it"`},
		"CI=1 make":               {"sh", "-c", "CI=1 make"},
	} {
		if got := wordsOf(command); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", command, got)
		}
	}
}

func TestPathsAreReadAsAShellWould(t *testing.T) {
	home := t.TempDir()
	env := []string{"HOME=" + home}
	for policy, want := range map[string]string{"": "", "strict": "strict", "p.yaml": home + "/p.yaml", "~/p": home + "/p"} {
		if spec, err := specOf("ls", "~", "", policy, env); err != nil || string(spec.Dir) != home || string(spec.Policy) != want {
			t.Errorf("%q: got %+v, %v", policy, spec, err)
		}
	}
	if _, err := specOf("ls", "~/missing", "", "", env); err == nil {
		t.Error("a missing folder was accepted")
	}
}
