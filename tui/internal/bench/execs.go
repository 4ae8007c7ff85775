package main

import "fmt"

// measureExecs holds a build against itself with the exec gate off. Its
// programs do little each, which is the gate's worst case.
func measureExecs(r *rig) ([]figure, error) {
	const (
		files = 1000 // two programs each
		build = `for f in src/*/*/*.go; do sed 's|//.*||' "$f" >/tmp/lean && gzip -9 </tmp/lean >/tmp/packed || exit; done; echo`
	)
	if err := r.project("project", files); err != nil {
		return nil, err
	}
	var trials []trial
	for i, policy := range []string{
		"exec: {record: false}",
		"version: 1",
		`exec: {default: ask, allow: ["sh *", "sed *", "gzip *", "git status *"], deny: ["sudo *", "rm -rf *", "git push *"]}`,
	} {
		w, err := r.worker("project", fmt.Sprint("build", i), policy, build)
		if err != nil {
			return nil, err
		}
		trials = append(trials, w.work)
	}
	s, err := interleave(r.rounds(5), trials...)
	if err != nil {
		return nil, err
	}
	const against = "`exec.record: false`"
	return []figure{
		relative("A build of 2,000 processes, default policy", s[1].median(), against, s[0].median(), 1.25),
		relative("A build of 2,000 processes, with `exec` rules", s[2].median(), against, s[0].median(), 1.25),
	}, nil
}
