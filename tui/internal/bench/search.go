package main

import "time"

// measureSearch holds the programs that visit every file of a large project, in
// a task, against the same on the host.
func measureSearch(r *rig) ([]figure, error) {
	const (
		status = "git status >/dev/null || exit; echo"
		search = `rg -c 'add\(12345\d+' src >/dev/null || exit; echo`
	)
	if err := r.project("project", 50_000); err != nil {
		return nil, err
	}
	onHost := func(job string) trial {
		return func() (time.Duration, error) { return r.time("project", "sh", "-c", job) }
	}
	// Git reads the files that are as new as its index, until it has written that again.
	time.Sleep(time.Second)
	if _, err := interleave(1, onHost(status), onHost(search)); err != nil {
		return nil, err
	}
	asker, err := r.worker("project", "status", "version: 1", status)
	if err != nil {
		return nil, err
	}
	searcher, err := r.worker("project", "search", "version: 1", search)
	if err != nil {
		return nil, err
	}
	first, err := interleave(1, flushed(asker.work), searcher.work)
	if err != nil {
		return nil, err
	}
	s, err := interleave(r.rounds(15), asker.work, onHost(status), searcher.work, onHost(search))
	if err != nil {
		return nil, err
	}
	return []figure{
		againstHost("`git status` over 50,000 files", s[0].median(), s[1]),
		againstHost("The same, first in a task", first[0].median(), s[1]),
		againstHost("`rg` over 50,000 files", s[2].median(), s[3]),
		againstHost("The same, first in a task", first[1].median(), s[3]),
	}, nil
}
