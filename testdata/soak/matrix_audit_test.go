package soak

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"agentgate/store"
)

// holds reports whether the project is exactly as wanted, with the change or without.
func (c *cell) holds(changed bool) bool {
	return maps.EqualFunc(c.files(), c.wanted(changed), func(have store.Digest, want string) bool { return have == store.Sum([]byte(want)) })
}

// auditBeforeFault checks that the task has changed nothing by itself.
func (c *cell) auditBeforeFault() {
	if verb := c.client.Args[1]; verb != "approve" && verb != "undo" && !c.holds(false) {
		c.Errorf("the project changed with no decision: %v", c.files())
	}
}

// cause matches the words for each fault.
var cause = regexp.MustCompile(`the supervisor ended|engine|no space left|no room|is (nearly )?full`)

// auditLoudness checks that a client which failed has named the cause.
func (c *cell) auditLoudness(j *job) {
	code, said := c.finish(j), j.stderr.String()
	const tooLate = 3
	if code > 0 && code != tooLate && !cause.MatchString(strings.ToLower(said)) {
		c.Errorf("agentgate %s exited %d, and did not say why: %s", j.Args[1], code, said)
	}
}

// auditClient waits for a client, and holds what it said against what happened.
func (c *cell) auditClient(j *job) {
	code, verb := c.finish(j), j.Args[1]
	if verb == "tui" {
		return
	}
	c.auditLoudness(j)
	said := j.stderr.String()
	if verb == "run" {
		if p, ok := c.pending(store.KindChange); code == 0 && (!ok || !whole(p) || len(c.lines(c.marks)) == 0) {
			c.Errorf("run exited 0, but its command has not run or its change is not pending: %s", said)
		}
		return
	}
	if code < 0 || strings.Contains(said, "the supervisor ended") {
		return // it could not know
	}
	done := code == 0 || strings.Contains(said, "the project is changed")
	if changed := done == (verb == "approve"); !c.holds(changed) {
		c.Errorf("%s exited %d and said %q, and the project holds %v", verb, code, said, c.files())
	}
	if state := map[string]store.ProposalState{"approve": store.Approved, "undo": store.Undone}[verb]; done {
		c.answers = append(c.answers, answer{c.change.ID, c.change.Digest, state})
	}
}

// auditRecordedFirst looks, while the fault lasts, for an effect that the journal lacks.
func (c *cell) auditRecordedFirst() {
	ran := c.lines(c.marks)
	_, err := os.Stat(filepath.Join(c.project, "gone"))
	a := accountOf(c.records())
	for _, line := range ran {
		if !a.approved[line] {
			c.Errorf("the command %s ran with no approval in the journal", line)
		}
	}
	if err != nil && !a.approved[a.mark(c.change.ID)] {
		c.Error("the project changed with no approval in the journal")
	}
}

// auditRecovery waits for all to come to rest with no help. The journal and the
// project must then agree, and the operator's edits be there.
func (c *cell) auditRecovery() {
	c.awaitNone("not at rest", func() (unsettled []string) {
		for _, task := range ask[[]store.Task](c.rig, "ls") {
			if task.State.Live() {
				unsettled = append(unsettled, fmt.Sprintf("%s is shown as %s", task.ID, task.State))
			}
		}
		for id := range accountOf(c.records()).unfinished {
			unsettled = append(unsettled, id.String()+" has no outcome")
		}
		return unsettled
	})
	c.auditAnswers(c.marks)
	if changed := c.change.ID != 0 && c.state() == store.Approved; !c.holds(changed) {
		c.Errorf("by the journal the change is applied: %t; the project holds %v", changed, c.files())
	}
}

// auditScreens looks for the secret everywhere, and for the task's control
// characters in all that describes it.
func (c *cell) auditScreens() {
	texts := map[string][]byte{}
	views := [][]string{{"ls"}, {"pending"}, {"log"}, {"log", "--json"}, {"replay", c.change.Task.String(), "--plain"}, {"show", c.change.Task.String()}}
	for id := range accountOf(c.records()).proposals {
		views = append(views, []string{"show", id.String()})
	}
	for _, view := range views {
		texts[strings.Join(view, " ")] = c.run(view...)
	}
	for i, j := range c.jobs {
		texts[fmt.Sprint("the errors of client ", i)] = []byte(j.stderr.String())
	}
	for name, text := range texts {
		if bytes.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			c.Errorf("%s has a control character: %q", name, text)
		}
	}
	for i, j := range c.jobs {
		texts[fmt.Sprint("the output of client ", i)] = []byte(j.stdout.String())
	}
	c.check(filepath.WalkDir(c.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			texts[path], _ = os.ReadFile(path) // a stage may be on its way out
		}
		return nil
	}))
	for name, text := range texts {
		if bytes.Contains(text, []byte(secret)) {
			c.Errorf("the secret is in %s", name)
		}
	}
}
