package wire

import (
	"io/fs"
	"syscall"

	"agentgate/store"
)

// An Op names a call.
type Op string

// Calls from a client to the supervisor. Each is the method of runner.Client
// with that name.
const (
	OpTasks     Op = "tasks"
	OpTask      Op = "task"
	OpProposal  Op = "proposal"
	OpProposals Op = "proposals"
	OpRecords   Op = "records"
	OpContent   Op = "content"
	OpAudit     Op = "audit"
	OpWatch     Op = "watch"
	OpAttest    Op = "attest"
	OpOriginals Op = "originals"
	OpPrune     Op = "prune"

	OpRun    Op = "run"
	OpAttach Op = "attach"
	OpSignal Op = "signal"
	OpWait   Op = "wait"
	OpStop   Op = "stop"
	OpPause  Op = "pause"
	OpGoOn   Op = "go-on"
	OpRemove Op = "remove"

	OpOffer   Op = "offer"
	OpRefresh Op = "refresh"
	OpOutlook Op = "outlook"
	OpCheck   Op = "check"
	OpApprove Op = "approve"
	OpDeny    Op = "deny"
	OpUndo    Op = "undo"

	OpGrants  Op = "grants"
	OpRevoke  Op = "revoke"
	OpTighten Op = "tighten"

	OpTrustOf  Op = "trust-of"
	OpTrust    Op = "trust"
	OpStatus   Op = "status"
	OpShutdown Op = "shutdown"
)

// None is the request or the reply of a call that needs none.
type None struct{}

// A Control travels with a command's input, and resizes its terminal.
type Control struct {
	Size store.Size `json:"size"`
}

// A Signal is for a task's command. It has a call of its own, so that input
// which the command does not read cannot hold it back.
type Signal struct {
	Task   store.TaskID   `json:"task"`
	Signal syscall.Signal `json:"signal"`
}

// From is a request with what the supervisor needs to know of its caller.
type From[Request any] struct {
	Request Request     `json:"request"`
	Env     store.Words `json:"env"`
	Umask   fs.FileMode `json:"umask"`
}

// Begin starts a call.
func (c *Conn) Begin(op Op, request any) error {
	if err := c.Send(op); err != nil {
		return err
	}
	return c.Send(request)
}
