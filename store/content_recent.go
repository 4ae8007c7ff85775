package store

import (
	"maps"
	"time"
)

// recentContent is what was put in the last ten to twenty minutes. Content is
// put before the record that names it, and a prune in between must not take it.
type recentContent struct {
	newer, older map[contentName]recentPut
	since        time.Time
}

type recentPut struct {
	// named is set once a record names it. If it was put again, that record may
	// have been another caller's.
	named, again bool
}

const recentFor = 10 * time.Minute

func (r *recentContent) both() []map[contentName]recentPut {
	return []map[contentName]recentPut{r.newer, r.older}
}

func (r *recentContent) age() {
	if waited := time.Since(r.since); waited > 2*recentFor {
		*r = recentContent{map[contentName]recentPut{}, nil, time.Now()}
	} else if waited > recentFor {
		*r = recentContent{map[contentName]recentPut{}, r.newer, time.Now()}
	}
}

func (r *recentContent) add(name contentName) {
	r.age()
	r.newer[name] = recentPut{again: r.has(name)}
}

func (r *recentContent) has(name contentName) bool {
	_, newer := r.newer[name]
	_, older := r.older[name]
	return newer || older
}

func (r *recentContent) settle(name contentName) {
	for _, puts := range r.both() {
		if put, ok := puts[name]; ok {
			puts[name] = recentPut{true, put.again}
		}
	}
}

// beforePrune returns the content that still awaits its record. It forgets what
// nobody can still be about to name, and a record that names the rest after it
// is gone then fails, where it would have lacked its content.
func (r *recentContent) beforePrune() (waiting []contentName) {
	r.age()
	for _, puts := range r.both() {
		maps.DeleteFunc(puts, func(name contentName, put recentPut) bool {
			if !put.named {
				waiting = append(waiting, name)
			}
			return put.named && !put.again
		})
	}
	return waiting
}
