package change

import (
	"strings"
	"testing"
	"time"

	"agentgate/store"
)

func FuzzGitFiles(f *testing.F) {
	f.Add("0 1 A <a@b> 1700000000 +0000\tcommit (amend): Fix\n")
	f.Add("# pack-refs with: peeled\nabc refs/heads/main\n^def\nabc refs/../../x\n")
	f.Add("Fix\n\n# comment\n# ------------------------ >8 ------------------------\ndiff\n")
	f.Fuzz(func(t *testing.T, file string) {
		for _, subject := range commitSubjects([]byte(file), time.Time{}) {
			if subject == "" || strings.Contains(subject, "\n") {
				t.Errorf("a subject is %q", subject)
			}
		}
		if message := cleanMessage([]byte(file)); len(message) > len(file) || strings.Contains(message, "\n# ") {
			t.Errorf("the message is %q", message)
		}
		found, err := readRefs(t.Context(), func(store.Text) *version { return literal(file) }, nil)
		if err != nil {
			t.Fatal(err)
		}
		for name := range found {
			if !strings.HasPrefix(name, "refs/") || strings.Contains(name+"/", "/../") {
				t.Errorf("a ref is named %q", name)
			}
		}
	})
}
