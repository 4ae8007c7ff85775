package change_test

import (
	"strings"
	"testing"
	"time"

	"agentgate/runner/internal/change"
	"agentgate/store"
)

func (r *rig) says(opts change.Options, title, reason store.Text) {
	r.t.Helper()
	request := r.request(opts)
	equal(r.t, "the title and reason", []store.Text{request.Title, request.Reason}, []store.Text{title, reason})
}

func TestTitleSumsUp(t *testing.T) {
	for script, want := range map[string]store.Text{
		"echo x >>d/api.go":                  "Change api.go",
		"echo x >>d/api.go; rm z; touch x y": "Change api.go and 3 more files",
		"touch x y":                          "Add x and 1 more file",
		"rm z":                               "Delete z",
		"mv z d/z":                           "Rename z to d/z",
		"mkdir m n":                          "Add m/ and 1 more folder",
		"mkdir -p .git/logs; mkfifo .git/logs/HEAD": "Change nothing",
	} {
		r := start(t, "", "mkdir d; echo a >d/api.go; echo z >z")
		r.task.sh(script)
		r.says(change.Options{}, want, "")
	}
}

func TestTitleComesFromTheMessage(t *testing.T) {
	r := start(t, "", "")
	r.says(change.Options{Message: "\n Fix it \r\n\r\nBecause."}, "Fix it", "\n Fix it \r\n\r\nBecause.")
	long := store.Text("a" + strings.Repeat("é", 200))
	r.says(change.Options{Message: long}, long[:199]+"…", long)
}

func TestTitleComesFromCommits(t *testing.T) {
	r := start(t, "", "echo a >a;"+repository)
	r.task.sh(`echo b >a; GIT_COMMITTER_DATE='2020-01-01T00:00:00Z' git commit -qam 'Fix: the first' -m '#12 says why.'`)
	r.says(change.Options{}, "Fix: the first", "Fix: the first\n\n#12 says why.")
	r.says(change.Options{Message: "Mine"}, "Mine", "Mine")
	since := change.Options{Since: time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)}
	r.says(since, "Change a", "")

	r.task.sh(`echo c >a; git commit -qam Typo; GIT_EDITOR=true git commit -q --amend -v -e -m Second -m Body; git checkout -qb side`)
	r.says(since, "Second", "Second\n\nBody")
	r.task.sh(`echo 'Given up' >.git/COMMIT_EDITMSG`)
	r.says(change.Options{}, "Second", "Second\n\nEarlier commits:\n- Fix: the first")
}
