package soak

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/store"
)

const (
	secret = "made-up-Token-0123"
	// hostile would clear the screen and set the window's title.
	hostile = "\x1b[2J\x1b]0;title\a"
)

// worker writes its files, waits for a line, and asks for a command. That leaves $0
// in the file $1, and runs for as long as $1.hold is there.
const worker = `set -e
mkdir new; seq 100000 >new/large; echo small >new/small
sed -i 1s/one/task/ shared; rm gone
echo "$2 holds $TOKEN"
read -r line || true
agentgate request --reason "$2" -- sh -c 'echo "$1" >>"$0"; while [ -e "$0.hold" ]; do sleep 0.02; done' "$1" "$0"`

// wanted returns the project's files, with the task's change or without.
func (c *cell) wanted(changed bool) map[string]string {
	first, last := "one", "nine"
	files := map[string]string{"untouched": "untouched\n"}
	if c.edited {
		last, files["draft"] = "operator", "not saved anywhere else\n"
	}
	if changed {
		var large strings.Builder
		for n := range 100000 {
			fmt.Fprintln(&large, n+1)
		}
		first, files["new/large"], files["new/small"] = "task", large.String(), "small\n"
	} else {
		files["gone"] = "gone\n"
	}
	files["shared"] = first + "\n2\n3\n4\n5\n6\n7\n8\n" + last + "\n"
	return files
}

func (c *cell) writeProject() {
	for name, text := range c.wanted(false) {
		c.check(os.WriteFile(filepath.Join(c.project, name), []byte(text), 0o644))
	}
}

// edit is the operator's work beside the task's.
func (c *cell) edit() {
	c.edited = true
	c.writeProject()
}

func (c *cell) furnish() {
	service, err := net.Listen("tcp", "127.0.0.1:0")
	c.check(err)
	c.Cleanup(func() { service.Close() })
	policy := fmt.Sprintf(`credentials: {api: {from: {env: TOKEN}, env: TOKEN, send: {to: "host.agentgate.internal:%d", header: "Authorization: Bearer {}"}}}`,
		service.Addr().(*net.TCPAddr).Port)
	c.check(errors.Join(os.MkdirAll(c.project, 0o755), os.WriteFile(c.marks, nil, 0o600), os.WriteFile(filepath.Join(c.work, "policy.yaml"), []byte(policy), 0o600)))
	c.writeProject()
	c.run("ls")
	c.supervisor = c.status().PID
}

func (c *cell) begin() {
	c.client = c.launch("run", "--policy", filepath.Join(c.work, "policy.yaml"), "--", "sh", "-c", worker, fmt.Sprint("mark", len(c.jobs)), c.marks, hostile)
}

func (c *cell) awaitOutput(text string) {
	c.await(text, func() bool {
		ended, shown := c.client.ended(), strings.Contains(c.client.stdout.String(), text)
		if ended && !shown {
			c.Fatalf("the client ended:\n%s%s", &c.client.stdout, &c.client.stderr)
		}
		return shown
	})
}

func (c *cell) awaitWork() {
	c.awaitOutput("holds agentgate-placeholder")
	c.worked = true
	c.edit()
}

// pending returns the first proposal of a kind that waits.
func (c *cell) pending(kind store.Kind) (p store.Proposal, ok bool) {
	all := ask[[]store.Proposal](c.rig, "pending")
	if i := slices.IndexFunc(all, func(p store.Proposal) bool { return p.Kind == kind }); i >= 0 {
		return all[i], true
	}
	return p, false
}

func (c *cell) awaitPending(kind store.Kind) (p store.Proposal) {
	c.await("a pending "+string(kind), func() (ok bool) { p, ok = c.pending(kind); return ok })
	return p
}

func (c *cell) awaitRequest() {
	_, err := io.WriteString(c.client.input, "\n")
	c.check(err)
	c.awaitPending(store.KindCommand)
}

func (c *cell) approveCommand() {
	p := c.awaitPending(store.KindCommand)
	c.check(os.WriteFile(c.marks+".hold", nil, 0o600))
	before := len(c.lines(c.marks))
	c.run("approve", p.ID.String(), "--digest", p.Digest.String())
	c.answers = append(c.answers, answer{p.ID, p.Digest, store.Approved})
	c.await("the command to run", func() bool { return len(c.lines(c.marks)) > before })
}

func (c *cell) endCommand() { c.check(os.RemoveAll(c.marks + ".hold")) }

func (c *cell) awaitSuccess() {
	if code := c.finish(c.client); code != 0 {
		c.Fatalf("agentgate %s exited %d: %s", c.client.Args[1], code, &c.client.stderr)
	}
	c.auditClient(c.client)
}

func (c *cell) awaitChange() {
	c.awaitSuccess()
	c.change = c.awaitPending(store.KindChange)
}

func (c *cell) beginApply() {
	c.closeConsole()
	c.client = c.launch("approve", c.change.ID.String(), "--digest", c.change.Digest.String())
}

func (c *cell) beginUndo() { c.client = c.launch("undo", c.change.ID.String()) }

// pressOn goes on with the story while the fault lasts. Anything may fail, if it says so.
func (c *cell) pressOn() {
	c.closeConsole()
	c.endCommand()
	if c.client.input != nil {
		c.client.input.Close()
	}
	tried := map[store.ProposalID]bool{}
	c.await("the task and its client to end", func() bool {
		if p, ok := c.pending(store.KindCommand); ok && !tried[p.ID] {
			tried[p.ID] = true
			approval := c.launch("approve", p.ID.String(), "--digest", p.Digest.String())
			if c.finish(approval) == 0 {
				c.answers = append(c.answers, answer{p.ID, p.Digest, store.Approved})
			}
			c.auditLoudness(approval)
		}
		return c.client.ended() && c.status().Live == 0
	})
	c.auditClient(c.client)
	if p, ok := c.pending(store.KindChange); ok && whole(p) {
		c.review(p)
		c.beginApply()
		c.auditClient(c.client)
	}
	c.auditRecordedFirst()
}

// whole reports whether a change holds all that the worker writes.
func whole(p store.Proposal) bool {
	var paths []store.Text
	for _, file := range p.Files {
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	return slices.Equal(paths, []store.Text{"gone", "new/large", "new/small", "shared"})
}

func (c *cell) review(p store.Proposal) {
	if c.change.ID != 0 && (p.ID != c.change.ID || p.Digest != c.change.Digest) {
		c.Errorf("%s was reviewed, and now %s waits", c.change.ID, p.ID)
	}
	c.change = p
}

// finishStory has the change applied and undone, from wherever the fault left it.
// Only a task that had not yet done its work is run again.
func (c *cell) finishStory() {
	if c.change.ID == 0 && !c.worked {
		c.removeTasks()
		c.begin()
		c.awaitWork()
		c.awaitRequest()
		c.approveCommand()
		c.endCommand()
		c.awaitChange()
	} else if c.change.ID == 0 {
		c.review(c.awaitPending(store.KindChange))
	}
	if c.state() == store.Pending {
		if code := c.finish(c.launch("approve", c.change.ID.String(), "--digest", store.Sum(nil).String())); code != 3 {
			c.Errorf("an approval of another digest exited %d", code)
		}
		c.beginApply()
		c.awaitSuccess()
	}
	if c.state() == store.Approved {
		c.beginUndo()
		c.awaitSuccess()
	}
	c.auditRecovery()
	c.auditScreens()
	c.removeTasks()
	c.awaitNone("left behind", c.leftOver)
}

func (c *cell) state() store.ProposalState {
	return ask[store.Proposal](c.rig, "show", c.change.ID.String()).State
}

func (c *cell) removeTasks() {
	for _, task := range ask[[]store.Task](c.rig, "ls") {
		c.run("stop", task.ID.String())
		c.run("rm", task.ID.String())
	}
}
