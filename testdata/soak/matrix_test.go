package soak

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"agentgate/store"
)

// A phase is a moment in a task's life. If it has a point, the supervisor is held
// at that crash point while the fault strikes.
type phase struct{ name, point string }

// story is a task's life. Each step leads to its phases.
var story = []struct {
	step   func(*cell)
	phases []phase
}{
	{(*cell).begin, []phase{{"snapshot", "snapshot.file"}, {"start", "sandbox-started"}}},
	{(*cell).awaitWork, []phase{{name: "running"}}},
	{(*cell).awaitRequest, []phase{{name: "waiting"}}},
	{(*cell).approveCommand, []phase{{name: "commanding"}}},
	{(*cell).endCommand, []phase{{"collecting", "collecting"}}},
	{(*cell).awaitChange, nil},
	{(*cell).openConsole, []phase{{name: "pending"}}},
	{(*cell).beginApply, []phase{{"applying", "land.start"}, {"half-applied", "land.swap"}}},
	{(*cell).awaitSuccess, nil},
	{(*cell).beginUndo, []phase{{"undoing", "land.start"}, {"half-undone", "land.swap"}}},
}

// A cell is one fault in one phase.
type cell struct {
	*operator
	marks string
	// client is the one that the story waits for now, and jobs are all so far.
	client     *job
	jobs       []*job
	supervisor int
	// worked is set once the task has written its files, and edited once the operator has.
	worked, edited bool
	// change is what the operator has reviewed, if anything.
	change store.Proposal
}

// TestMatrix strikes with each fault in each phase. The operator tries to go on,
// mends the fault, and must then be able to finish the story.
func TestMatrix(t *testing.T) {
	binary := os.Getenv("AGENTGATE_TEST_BINARY")
	if binary == "" {
		binary = filepath.Join(t.TempDir(), "agentgate")
		if err := explained(exec.Command("go", "build", "-tags", "crashpoints", "-o", binary, "../..")); err != nil {
			t.Fatal(err)
		}
	}
	for _, fault := range faults(newPrivateEngine(t)) {
		for last, part := range story {
			for _, phase := range part.phases {
				t.Run(fault.name+"/"+phase.name, func(t *testing.T) {
					c := newCell(t, binary)
					fault.prepare(c)
					c.furnish()
					for _, earlier := range story[:last] {
						earlier.step(c)
					}
					release := c.hold(phase.point, part.step)
					defer release()
					c.auditBeforeFault()
					fault.strike(c)
					func() {
						defer fault.mend(c)
						release()
						c.pressOn()
					}()
					c.auditRecovery()
					c.finishStory()
				})
			}
		}
	}
}

func newCell(t *testing.T, binary string) *cell {
	c := &cell{operator: &operator{rig: newRig(t)}}
	c.binary, c.marks = binary, filepath.Join(c.work, "marks")
	c.project, c.home = filepath.Join(c.project, "own"), filepath.Join(c.home, "own")
	c.env = append(c.env, "AGENTGATE_HOME="+c.home, "AGENTGATE_HOLD="+c.work, "TOKEN="+secret, "TERM=screen-256color")
	return c
}

// hold takes a step, and keeps the supervisor at a point, if one is named, until release is called.
func (c *cell) hold(point string, step func(*cell)) (release func()) {
	if point == "" {
		step(c)
		return func() {}
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(c.work, point)})
	c.check(err)
	defer listener.Close()
	step(c)
	c.check(listener.SetDeadline(time.Now().Add(patience)))
	held, err := listener.Accept()
	if err != nil {
		c.Fatalf("%s was not reached: %v\n%s", point, err, &c.client.stderr)
	}
	return func() { held.Close() }
}

func (c *cell) launch(args ...string) *job {
	j := c.start(c.command(c.Context(), args...))
	c.jobs = append(c.jobs, j)
	return j
}

func (c *cell) openConsole() {
	screen, terminal, err := pty.Open()
	c.check(err)
	defer terminal.Close()
	c.Cleanup(func() { screen.Close() })
	c.check(pty.Setsize(screen, &pty.Winsize{Rows: 30, Cols: 100}))
	console := c.command(c.Context(), "tui")
	console.Stdin, console.Stdout, console.Stderr = terminal, terminal, terminal
	console.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	j := c.start(console)
	go func() { _, _ = io.Copy(&j.stdout, screen) }() // until the console has gone
	c.client = j
	c.awaitOutput(c.change.ID.String())
}

// closeConsole leaves any other client alone.
func (c *cell) closeConsole() {
	if c.client.Args[1] == "tui" {
		_ = c.client.Process.Signal(syscall.SIGTERM) // it may have ended
		c.finish(c.client)
	}
}
