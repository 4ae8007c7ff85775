package store

import "time"

// A Record is one entry of the journal.
type Record struct {
	// Seq counts from 1 across the journal.
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	// Task is zero for a record that belongs to no task.
	Task  TaskID `json:"task"`
	Type  Type   `json:"type"`
	Actor Actor  `json:"actor"`
	// Hash is that of the record's header, which the next record repeats.
	Hash Digest `json:"hash"`
	// Event is the payload: one of this package's events, by value.
	Event Event `json:"event"`
}

// An Actor is who caused a record: a constant here, or an [Operator].
type Actor string

// The actors that are not people.
const (
	ByTask       Actor = "task"
	ByPolicy     Actor = "policy"
	BySupervisor Actor = "supervisor"
)

// Operator returns the actor for a person, by login name.
func Operator(login string) Actor { return Actor("operator:" + login) }

// A Type names a kind of event in the journal.
type Type string

// An Event is something that happened.
type Event interface{ eventType() Type }

// Created is a task's first event. It leaves the task running.
type Created struct{ Setup }

// Started records a sandbox before it starts. For a task that had ended, it
// is a resumption and leaves the task running again.
type Started struct {
	Command Words    `json:"command"`
	Image   Text     `json:"image"`
	Engine  Text     `json:"engine"`
	User    string   `json:"user"`
	Env     Words    `json:"env"`
	Mounts  []Text   `json:"mounts"` // host paths that are shown read-only
	Locks   []string `json:"locks"`
	// Unenforced are the locks that a sandbox has by default, and this one lacks.
	Unenforced []string `json:"unenforced,omitempty"`
	// Model is the base URL of an agent's model API, as the sandbox reaches it.
	Model Text `json:"model,omitempty"`
}

// Output is a stretch of a task's streams.
type Output struct {
	Chunks []Chunk `json:"chunks"`
	// Cut is set on the last stretch when the limit on recorded output is met.
	Cut bool `json:"cut,omitempty"`
}

// A Chunk is bytes of one stream or, without data, a terminal's new size.
type Chunk struct {
	Time   time.Time `json:"time"`
	Stream Stream    `json:"stream,omitempty"`
	Data   []byte    `json:"data,omitempty"`
	Size   Size      `json:"size,omitzero"`
}

// A Stream is one of a task's standard streams. A terminal's output counts as
// Stdout. Keys typed on a terminal are not recorded, as they may be a password.
type Stream string

// The streams.
const (
	Stdin  Stream = "stdin"
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// Paused freezes a task or lets it go on.
type Paused struct {
	Paused bool `json:"paused"`
}

// Stopping records the order to stop a task, before it is carried out.
type Stopping struct{}

// Ended is the end of a task's sandbox. No proposal blocks the task after it.
type Ended struct {
	State    TaskState `json:"state"`
	ExitCode int       `json:"exit_code"`
	Cause    Text      `json:"cause,omitempty"`
}

// Removed deletes an ended task's stage and frees its name.
type Removed struct{}

// Released records that the stage of an ended task was deleted.
type Released struct{}

// Judged is policy's verdict on a request.
type Judged struct {
	Kind Kind `json:"kind"`
	// Subject is a command's arguments, or the paths of a change.
	Subject Words   `json:"subject"`
	Reason  Text    `json:"reason,omitempty"`
	Verdict Verdict `json:"verdict"`
	Rule    Text    `json:"rule"`
}

// Proposed puts a request to the operator.
type Proposed struct {
	Proposal ProposalID `json:"proposal"`
	// Digest is the request's [Request.Sum].
	Digest   Digest  `json:"digest"`
	Rule     Text    `json:"rule"`
	Blocking bool    `json:"blocking,omitempty"`
	Request  Request `json:"request"`
}

// Awaited records that a program in the task began, or ceased, to wait for a
// proposal that is pending either way.
type Awaited struct {
	Proposal ProposalID `json:"proposal"`
	Blocking bool       `json:"blocking"`
}

// Undo takes back an applied change. Like an approval, it is followed by an
// [Outcome].
type Undo struct {
	Proposal ProposalID `json:"proposal"`
	Landing  Landing    `json:"landing"`
}

// Refreshed records that the project as it is now was merged into a stage.
type Refreshed struct {
	Origin Origin `json:"origin,omitzero"`
	// Bases say what later changes to these paths are relative to.
	Bases []Base `json:"bases,omitempty"`
	// Conflicts are the paths that the task has to resolve.
	Conflicts []Text `json:"conflicts,omitempty"`
}

// Settled records what a decision or an undo leaves a task's later changes
// relative to.
type Settled struct {
	Bases []Base `json:"bases"`
}

// A Base is a path's last decided state in a task.
type Base struct {
	// Path ends in a slash for a folder, whose entries hold only a mode.
	Path Text `json:"path"`
	// Landed is what the task takes the project to hold.
	Landed Entry `json:"landed,omitzero"`
	// Seen is Landed with the parts that were denied and are still staged.
	Seen Entry `json:"seen,omitzero"`
	// Ignored marks a path that a refresh brought in and that is never proposed.
	// Its content is not stored.
	Ignored bool `json:"ignored,omitempty"`
	// Blocked marks a path that a refresh could not bring in, because the task has
	// something in its way. The next refresh tries again.
	Blocked bool `json:"blocked,omitempty"`
}

// Notice is something that the operator, and perhaps the task, was told.
type Notice struct {
	Text Text `json:"text"`
}

// Trusted records that the operator accepts a project's policy.
type Trusted struct {
	Project Text `json:"project"`
	// Digest names the policy's text as content. It is zero for no policy.
	Digest Digest `json:"digest"`
}

func (Created) eventType() Type     { return "task" }
func (Started) eventType() Type     { return "sandbox" }
func (Output) eventType() Type      { return "output" }
func (Paused) eventType() Type      { return "pause" }
func (Stopping) eventType() Type    { return "stop" }
func (Ended) eventType() Type       { return "exit" }
func (Removed) eventType() Type     { return "remove" }
func (Released) eventType() Type    { return "release" }
func (Judged) eventType() Type      { return "verdict" }
func (Proposed) eventType() Type    { return "proposal" }
func (Awaited) eventType() Type     { return "wait" }
func (Decision) eventType() Type    { return "decision" }
func (Outcome) eventType() Type     { return "outcome" }
func (Undo) eventType() Type        { return "undo" }
func (Refreshed) eventType() Type   { return "refresh" }
func (Settled) eventType() Type     { return "base" }
func (CheckResult) eventType() Type { return "check" }
func (Notice) eventType() Type      { return "notice" }
func (Trusted) eventType() Type     { return "trust" }
