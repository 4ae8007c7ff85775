package console

import (
	"bytes"
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/live"
	"agentgate/tui/internal/console/screen"
)

// A scribe writes a real journal.
type scribe struct {
	*store.Journal
	t       testing.TB
	project store.Text
}

func newScribe(t testing.TB, home string, project store.Text) scribe {
	journal, err := store.Open(home)
	if err != nil {
		t.Fatal(err)
	}
	return scribe{journal, t, project}
}

func (s scribe) record(task store.TaskID, by store.Actor, events ...store.Event) {
	s.t.Helper()
	if err := s.Append(task, by, events...); err != nil {
		s.t.Fatal(err)
	}
}

func (s scribe) task(name string, terminal store.Size, command ...string) store.TaskID {
	rules, err := policy.Compile(policy.Source{}, policy.Options{})
	if err != nil {
		s.t.Fatal(err)
	}
	frozen, _, err := s.Put(bytes.NewReader(rules.Freeze()))
	if err != nil {
		s.t.Fatal(err)
	}
	id := s.NewTask()
	s.record(id, store.Operator("ada"), store.Created{Setup: store.Setup{
		Name: name, Project: s.project, Dir: s.project, Command: command, Terminal: terminal,
		Policy: store.Policy{Source: "default", Digest: frozen, Summary: []store.Text{"read: the whole project", "network: none"}},
		Limits: store.Limits{CPUs: 2, Memory: 4 << 30, Processes: 512, Disk: 10 << 30, Time: 2 * time.Hour},
	}})
	return id
}

func (s scribe) propose(task store.TaskID, blocking bool, rule store.Text, r store.Request) store.ProposalID {
	id := s.NewProposal()
	s.record(task, store.ByTask, store.Proposed{Proposal: id, Digest: r.Sum(task), Rule: rule, Blocking: blocking, Request: r})
	return id
}

func (s scribe) command(task store.TaskID, args ...string) store.ProposalID {
	return s.propose(task, true, "commands.default: ask", store.Request{
		Kind: store.KindCommand, Title: store.Text(store.Words(args).String()),
		Command: &store.Command{Args: args, Program: store.Text("/usr/bin/" + args[0]), ProgramDigest: store.Sum(nil), Dir: s.project},
	})
}

// newFile returns the request to add a file.
func (s scribe) newFile(path store.Text, text string, risks ...store.Risk) store.Request {
	digest, size, err := s.Put(strings.NewReader(text))
	if err != nil {
		s.t.Fatal(err)
	}
	file := store.File{
		Path: path, Status: store.Added, Form: store.FormText,
		After: store.Entry{Content: digest, Size: size, Mode: 0o644}, Hunks: diff.Hunks(nil, []byte(text)),
	}
	return store.Request{Kind: store.KindChange, Title: "Add " + path, Risks: risks, Change: &store.Change{Files: []store.File{file}}}
}

func (s scribe) change(task store.TaskID, path store.Text, text string, risks ...store.Risk) store.ProposalID {
	return s.propose(task, false, "every change is reviewed", s.newFile(path, text, risks...))
}

func (s scribe) decide(id store.ProposalID, d store.Decision) {
	p, _ := s.Proposal(context.Background(), id)
	d.Proposal, d.Digest = id, p.Digest
	if s.record(p.Task, store.Operator("ada"), d); d.State == store.Approved {
		s.record(p.Task, store.BySupervisor, store.Outcome{Proposal: id})
	}
}

// A world is a console on a real journal, in a bubble whose clock the test moves.
// No supervisor can be reached, so [rig.decided] tells what the console tried.
type world struct {
	*rig
	scribe scribe
	mu     sync.Mutex
	pipes  map[store.TaskID]*pipe
}

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // last of all: the console's timers run out
		w := &world{scribe: newScribe(t, t.TempDir(), "/home/ada/shop"), pipes: map[store.TaskID]*pipe{}}
		t.Cleanup(func() { w.scribe.Close() })
		w.rig = newRig(t, screen.Shared{Reader: w.scribe, Client: runner.NewClient(os.DevNull), Dial: w.dial})
		w.inBubble()
		w.openTabs(0)
		w.scribe.Observe(func(d store.Delta) {
			w.msgs <- board.Heard{Update: runner.Update{Tasks: d.Tasks, Proposals: d.Proposals}}
		})
		w.send(board.Heard{Whole: true})
		test(w)
	})
}

func (w *world) print(task store.TaskID, output string) {
	w.scribe.record(task, store.ByTask, store.Output{Chunks: []store.Chunk{{Time: time.Now(), Stream: store.Stdout, Data: []byte(output)}}})
	if p := w.pipe(task); p != nil {
		p.out <- runner.Message{Stdout: []byte(output)}
	}
}

func (w *world) pipe(task store.TaskID) *pipe {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pipes[task]
}

// dial plays a task's recorded output, and then what the test prints.
func (w *world) dial(ctx context.Context, id store.TaskID) (live.Stream, error) {
	p := &pipe{ctx: ctx, out: make(chan runner.Message, 256)}
	records, err := w.scribe.Records(ctx, store.RecordQuery{Task: id})
	for _, r := range records {
		if out, ok := r.Event.(store.Output); ok {
			p.out <- runner.Message{Stdout: out.Chunks[0].Data}
		}
	}
	p.out <- runner.Message{Live: true}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pipes[id] = p
	return p, err
}

// A pipe is the supervisor's end of an attachment.
type pipe struct {
	ctx context.Context
	out chan runner.Message
	// deaf makes the task read no input.
	deaf bool

	mu    sync.Mutex
	input []byte
	size  store.Size
}

func (p *pipe) Next() (runner.Message, error) {
	select {
	case m := <-p.out:
		return m, nil
	case <-p.ctx.Done():
		return runner.Message{}, p.ctx.Err()
	}
}

func (p *pipe) Write(input []byte) (int, error) {
	if p.deaf {
		<-p.ctx.Done()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.input = append(p.input, input...)
	return len(input), nil
}

func (p *pipe) Resize(size store.Size) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = size
	p.out <- runner.Message{Size: &size}
	return nil
}

func (p *pipe) Close() error { return nil }

func (p *pipe) got() (string, store.Size) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.input), p.size
}

var (
	piped    store.Size
	terminal = store.Size{Columns: 80, Rows: 24}
)

// busy fills the world with three tasks, two decisions and three pending proposals.
func (w *world) busy() {
	s := w.scribe
	docs := s.task("docs", piped, "sh", "-c", "make docs")
	w.print(docs, "writing 文書/索引.md\n\x1b[32mok\x1b[m\trm x\rls  \n")
	s.decide(s.change(docs, "old.md", "Old.\n"), store.Decision{State: store.Denied, Reason: "not needed"})
	time.Sleep(time.Minute)
	s.decide(s.change(docs, "guide.md", "# Guide\n\nRead me.\n"), store.Decision{State: store.Approved, Landing: &store.Landing{}})
	s.record(docs, store.BySupervisor, store.Ended{State: store.Done})

	time.Sleep(time.Hour)
	deploy := s.task("deploy", piped, "./deploy.sh")
	s.command(deploy, "git", "push", "origin", "main")
	agent := s.task("agent", terminal, "claude")
	w.print(agent, "\x1b[1mWorking\x1b[m on the build 🚀\r\n> ")
	s.change(agent, "Makefile", "all:\n\tgo build\n", store.Risk{Code: "build", Path: "Makefile", Message: "make runs this."})
	time.Sleep(3 * time.Minute)
	s.change(deploy, "evil\x1b[2J\u202e.txt", "x\n")
	w.settle()
	var usage []runner.Usage
	for i := range int64(20) {
		usage = append(usage, runner.Usage{
			Task: agent, CPUs: float64(i%5) / 2, Memory: i * 200 << 20, Processes: 7, Disk: 1 << 30, Traffic: i * i << 10, Time: 3 * time.Minute,
		})
	}
	w.send(board.Heard{Update: runner.Update{Usage: usage}})
	w.pass(2 * time.Second)
}
