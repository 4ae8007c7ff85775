package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// measureBwrap holds the start of a task under bubblewrap against sandbox-runtime, which uses that too.
func measureBwrap(r *rig) ([]figure, error) {
	install := exec.CommandContext(r.ctx, ".ci/srt")
	install.Stderr = os.Stderr
	path, err := install.Output()
	if err != nil {
		return nil, fmt.Errorf("installing sandbox-runtime, from the top of the checkout: %w", err)
	}
	if err := r.project("project", 100); err != nil {
		return nil, err
	}
	r.env = append(r.env, "AGENTGATE_BACKEND=bwrap")
	ours := func() (time.Duration, error) { return r.timeTask("project", "true") }
	theirs := func() (time.Duration, error) { return r.time("project", strings.TrimSpace(string(path)), "true") }
	if _, err := interleave(1, ours, theirs); err != nil {
		return nil, err
	}
	s, err := interleave(r.rounds(21), ours, theirs)
	if err != nil {
		return nil, err
	}
	return []figure{relative("`run --backend bwrap -- true`, warm supervisor", s[0].median(), "`srt true`", s[1].median(), 0.25)}, nil
}
