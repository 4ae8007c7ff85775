package store

import "time"

// recentContent is what was put in the last ten to twenty minutes. Content is
// put before the record that names it, and a prune in between must not take it.
// Each is marked true until a record names it.
type recentContent struct {
	newer, older map[contentName]bool
	since        time.Time
}

const recentFor = 10 * time.Minute

func (r *recentContent) age() {
	if waited := time.Since(r.since); waited > 2*recentFor {
		*r = recentContent{map[contentName]bool{}, nil, time.Now()}
	} else if waited > recentFor {
		*r = recentContent{map[contentName]bool{}, r.newer, time.Now()}
	}
}

func (r *recentContent) add(name contentName) {
	r.age()
	r.newer[name] = true
}

func (r *recentContent) has(name contentName) bool {
	_, newer := r.newer[name]
	_, older := r.older[name]
	return newer || older
}

func (r *recentContent) settle(name contentName) {
	for _, names := range []map[contentName]bool{r.newer, r.older} {
		if names[name] {
			names[name] = false
		}
	}
}

// unnamed returns the content that still awaits its record.
func (r *recentContent) unnamed() (waiting []contentName) {
	r.age()
	for _, names := range []map[contentName]bool{r.newer, r.older} {
		for name, waits := range names {
			if waits {
				waiting = append(waiting, name)
			}
		}
	}
	return waiting
}
