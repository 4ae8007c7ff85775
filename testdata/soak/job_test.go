package soak

import (
	"bytes"
	"io"
	"os/exec"
	"sync"
)

// A job is a client that runs in the background.
type job struct {
	*exec.Cmd
	input          io.WriteCloser
	stdout, stderr transcript
	done           chan struct{}
}

// A transcript can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// start runs a command, whose input stays open, until the test's end at most.
func (r *rig) start(cmd *exec.Cmd) *job {
	j := &job{Cmd: cmd, done: make(chan struct{})}
	if cmd.Stdin == nil {
		var err error
		j.input, err = cmd.StdinPipe()
		r.check(err)
		cmd.Stdout, cmd.Stderr = &j.stdout, &j.stderr
	}
	r.check(cmd.Start())
	go func() {
		defer close(j.done)
		_ = cmd.Wait() // its state says more
	}()
	return j
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// finish waits for a job's exit code, which is -1 after a signal.
func (r *rig) finish(j *job) int {
	r.Helper()
	r.await("the end of agentgate "+j.Args[1], j.ended)
	return j.ProcessState.ExitCode()
}
