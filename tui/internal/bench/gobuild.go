package main

import (
	"errors"
	"time"
)

// measureGoBuild holds `go build` after an edit, in a task, against the same on the host. Both caches are warm.
func measureGoBuild(r *rig) ([]figure, error) {
	const (
		program = "package main\n\nimport (\n\t\"encoding/json\"\n\t\"os\"\n)\n\nfunc main() { json.NewEncoder(os.Stdout).Encode(os.Args) }\n"
		job     = `(cd hello && echo "var _ = 1$(date +%N)" >>main.go && go build -o ../built .) || exit; echo`
	)
	// The task's project is not the one that the host edits.
	for _, dir := range []string{"project", "host/project"} {
		if err := errors.Join(r.write(dir+"/hello/go.mod", "module hello\n\ngo 1.22\n"), r.write(dir+"/hello/main.go", program)); err != nil {
			return nil, err
		}
	}
	host := func() (time.Duration, error) { return r.time("host/project", "sh", "-c", job) }
	if err := r.do("project", r.program, "run", "--", "sh", "-c", "cd hello && go build -o /tmp/hello"); err != nil {
		return nil, err
	}
	if err := r.awaitCache(); err != nil {
		return nil, err
	}
	if _, err := host(); err != nil {
		return nil, err
	}
	w, err := r.worker("project", "build", "version: 1", job)
	if err != nil {
		return nil, err
	}
	first, err := w.work()
	if err != nil {
		return nil, err
	}
	s, err := interleave(r.rounds(21), w.work, host)
	if err != nil {
		return nil, err
	}
	return []figure{
		relative("`go build` after an edit, first in a task", first, "on the host", s[1].median(), 1.15),
		relative("`go build` after an edit, in a task", s[0].median(), "on the host", s[1].median(), 1.15),
	}, nil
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
