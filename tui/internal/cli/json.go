package cli

import "agentgate/store"

// orEmpty makes a list that is [] in JSON rather than null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// withLists returns r with the lists that scripts may rely on.
func withLists(r store.Request) store.Request {
	if r.Change != nil {
		change := *r.Change
		change.Files = orEmpty(change.Files)
		r.Change = &change
	}
	return r
}

// eventWithLists does for an event what withLists does for a request.
func eventWithLists(event store.Event) store.Event {
	switch e := event.(type) {
	case store.Proposed:
		e.Request = withLists(e.Request)
		return e
	case store.Started:
		e.Mounts, e.Locks = orEmpty(e.Mounts), orEmpty(e.Locks)
		return e
	case store.Settled:
		e.Bases = orEmpty(e.Bases)
		return e
	case store.Execs:
		e.Execs = orEmpty(e.Execs)
		return e
	case store.Output:
		e.Chunks = orEmpty(e.Chunks)
		return e
	}
	return event
}
