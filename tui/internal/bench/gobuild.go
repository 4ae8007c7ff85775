package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// module is one of this program's own, so Go has it already. It needs no other.
const module = "github.com/pelletier/go-toml/v2"

// measureGo holds a build and a test of a real module after an edit, in a task,
// against the same on the host. Both caches are warm.
func measureGo(r *rig) ([]figure, error) {
	const (
		edit  = `echo "var _ = 1$(date +%N)" >>decode.go && `
		build = edit + "go build -o /dev/null ./cmd/tomljson || exit; echo"
		test  = edit + "go test ./internal/imported_tests ./cmd/tomljson >/dev/null || exit; echo"
	)
	find := exec.CommandContext(r.ctx, "go", "list", "-m", "-f", "{{.Dir}}", module)
	find.Stderr = os.Stderr
	source, err := find.Output()
	if err != nil {
		return nil, fmt.Errorf("finding %s, from the top of the checkout: %w", module, err)
	}
	// The task's project is not the one that the host edits.
	for _, dir := range []string{"project", "host"} {
		if err := os.CopyFS(r.path(dir), os.DirFS(strings.TrimSpace(string(source)))); err != nil {
			return nil, err
		}
	}
	onHost := func(job string) trial {
		return func() (time.Duration, error) { return r.time("host", "sh", "-c", job) }
	}
	// A task that compiles anything has the supervisor warm a cache for the whole module.
	if err := r.do("project", r.program, "run", "--", "go", "build", "unicode/utf8"); err != nil {
		return nil, err
	}
	if _, err := interleave(1, onHost(build), onHost(test)); err != nil {
		return nil, err
	}
	if err := r.awaitCache(); err != nil {
		return nil, err
	}
	builder, err := r.worker("project", "build", "version: 1", build)
	if err != nil {
		return nil, err
	}
	tester, err := r.worker("project", "test", "version: 1", test)
	if err != nil {
		return nil, err
	}
	s, err := interleave(r.rounds(9), flushed(builder.work), flushed(onHost(build)), flushed(tester.work), flushed(onHost(test)))
	if err != nil {
		return nil, err
	}
	return []figure{
		againstHost("`go build` of a real module, after an edit", s[0].median(), s[1]),
		againstHost("`go test` there, after an edit", s[2].median(), s[3]),
	}, nil
}

// againstHost holds everyday work in a started task to the same with no sandbox.
func againstHost(work string, took time.Duration, host samples) figure {
	return relative(work, took, "on the host", host.median(), 1.15)
}

// awaitCache waits until the supervisor has warmed one.
func (r *rig) awaitCache() error {
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if caches, err := r.client.Caches(r.ctx); err != nil || len(caches) > 0 {
			return err
		}
	}
	return errors.New("no cache was warmed")
}
