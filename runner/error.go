package runner

import (
	"cmp"
	"errors"
	"fmt"

	"agentgate/boundary/hostfile"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// An Error says what happened and what to do next. It reaches a client as the
// supervisor made it. Both texts may quote a task, so escape them to print.
type Error struct {
	Code    Code
	Message store.Text
	Hint    store.Text
}

func (e *Error) Error() string { return string(e.Message) }

// Is lets a client's error match [store.ErrNotFound], as a local journal's does.
func (e *Error) Is(target error) bool { return e.Code == NotFound && target == store.ErrNotFound }

// WithHint sets the next step, and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = store.Text(fmt.Sprintf(format, args...))
	return e
}

// A Code sorts errors by what a caller can do about them.
type Code string

// The codes.
const (
	Failed     Code = "failed"
	NotFound   Code = "not_found"   // no such task, proposal or content
	Invalid    Code = "invalid"     // wrong usage, or an invalid policy
	Untrusted  Code = "untrusted"   // the project's policy is new, changed or gone
	Conflict   Code = "conflict"    // with the project as it is now
	Moved      Code = "moved"       // the project is on another branch, or in a merge or rebase
	Stale      Code = "stale"       // another digest, or already decided
	Damaged    Code = "damaged"     // the journal
	NotStarted Code = "not_started" // the task
)

// Errorf returns an error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: store.Text(fmt.Sprintf(format, args...))}
}

// AsError gives any error a code. If err wraps an [*Error], its code and hint
// are kept.
func AsError(err error) *Error {
	e := Failed.Errorf("%v", err)
	if inner, ok := errors.AsType[*Error](err); ok {
		e.Code, e.Hint = inner.Code, inner.Hint
	} else if remote, ok := errors.AsType[*wire.RemoteError](err); ok {
		e.Code, e.Hint = cmp.Or(Code(remote.Code), Failed), remote.Hint
	} else if _, ok := errors.AsType[*store.DamageError](err); ok {
		e.Code = Damaged
		e.Hint = "nothing was changed; use another copy; if this is your own journal.db and there is none, move it aside to start a new one"
	} else if errors.Is(err, store.ErrNoKey) {
		e.Hint = "unlock the keyring, or put back journal.key; if the key is lost, `agentgate verify` still works, and moving journal.db aside starts a new journal"
	} else if hostfile.NoRoom(err) {
		e.Hint = "free some disk space, and try again; nothing is done without its record"
	} else if errors.Is(err, store.ErrPruned) {
		e.Code, e.Hint = NotFound, "`agentgate log` lists what is left of its records; an earlier export has them whole, for --journal"
	} else if errors.Is(err, store.ErrNotFound) {
		e.Code, e.Hint = NotFound, "`agentgate ls` lists tasks, and `agentgate pending` proposals"
	}
	return e
}
