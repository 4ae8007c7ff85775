package supervisor

import "sync"

// locks is a mutex for each key. Its zero value is ready.
type locks[Key comparable] struct {
	mu   sync.Mutex
	held map[Key]chan struct{}
}

func (l *locks[Key]) lock(key Key) (unlock func()) {
	mine := make(chan struct{})
	l.mu.Lock()
	if l.held == nil {
		l.held = map[Key]chan struct{}{}
	}
	before := l.held[key]
	l.held[key] = mine
	l.mu.Unlock()
	if before != nil {
		<-before
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.held[key] == mine {
			delete(l.held, key)
		}
		close(mine)
	}
}
