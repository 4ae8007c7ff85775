package store

import (
	"encoding/json"
	"time"
)

// A Kind is a kind of request.
type Kind string

// The kinds of request.
const (
	KindChange  Kind = "change"  // write files of the project
	KindCommand Kind = "command" // run a program outside the sandbox
	KindExec    Kind = "exec"    // start a program inside it
)

// A Verdict is policy's answer to a request.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// A Request is something that a task wants, frozen. Exactly one of the parts
// below is set, as Kind says. In JSON a change's fields stand beside
// the others.
type Request struct {
	Kind  Kind `json:"kind"`
	Title Text `json:"title"`
	// Reason is the task's own account: a command's reason or a change's message.
	Reason Text  `json:"reason,omitempty"`
	Risks  Risks `json:"risks"`
	*Change
	Command *Command `json:"command,omitempty"`
	Exec    *Exec    `json:"exec,omitempty"`
	Network *Network `json:"network,omitempty"`
	Tool    *Tool    `json:"tool,omitempty"`
	// Disclosure is set for a request of kind credential.
	Disclosure *Disclosure `json:"disclosure,omitempty"`
	// Child is set for a request of kind task.
	Child   *Child   `json:"child,omitempty"`
	Message *Message `json:"message,omitempty"`
	// Parts are what a command or an exec would do, as policy understands it.
	Parts []Part `json:"parts,omitempty"`
	// Grants are the rules that an approval for the task or the project would
	// remember. Without them it can be approved only once.
	Grants []Text `json:"grants,omitempty"`
}

// Sum returns the digest that an approval of r, asked by task, binds.
func (r Request) Sum(task TaskID) Digest {
	data, err := json.Marshal(r)
	if err != nil {
		panic(err) // every field of a request has an encoding
	}
	return Sum(append([]byte(task.String()+"\n"), data...))
}

// A Command is a program that a task wants run as the operator.
type Command struct {
	Args Words `json:"args"`
	// Program is the file that Args[0] resolved to, and ProgramDigest the sum
	// of its bytes. A program that has changed since is not run.
	Program       Text   `json:"program"`
	ProgramDigest Digest `json:"program_digest"`
	Dir           Text   `json:"dir"`
	// Unseen lists staged paths that the command will not see, and UnseenMore
	// counts those left off the list.
	Unseen     []Text `json:"unseen,omitempty"`
	UnseenMore int    `json:"unseen_more,omitempty"`
	// Action is nil for a host command.
	Action *Action `json:"action,omitempty"`
}

// A Risk is a reason to look twice.
type Risk struct {
	Code string `json:"code"`
	// Path is empty for a risk of the request as a whole.
	Path    Text `json:"path"`
	Message Text `json:"message"`
}

// Risks are a request's risks. In JSON they are an array even when there are none.
type Risks []Risk

// MarshalJSON implements [json.Marshaler].
func (r Risks) MarshalJSON() ([]byte, error) { return json.Marshal(append([]Risk{}, r...)) }

// A Proposal is a request that was put to the operator, as the records so far
// leave it.
type Proposal struct {
	ID     ProposalID    `json:"id"`
	Task   TaskID        `json:"task"`
	State  ProposalState `json:"state"`
	Digest Digest        `json:"digest"`
	// Rule is the rule that sent the request to the operator.
	Rule Text `json:"rule"`
	// Blocking is set while a program in the task waits for the decision.
	Blocking bool      `json:"blocking"`
	Created  time.Time `json:"created"`
	Request

	// Decision is nil while the proposal is pending.
	Decision  *Decision `json:"decision,omitempty"`
	DecidedBy Actor     `json:"decided_by,omitempty"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
	// Outcome is that of the last attempt to act on an approval, never an undo's.
	Outcome *Outcome `json:"outcome,omitempty"`
	// Checks holds the last result of each check.
	Checks []CheckResult `json:"checks,omitempty"`
}

// A ProposalState says whether a proposal is decided, and how.
type ProposalState string

// The states of a proposal.
const (
	Pending   ProposalState = "pending"
	Approved  ProposalState = "approved"
	Denied    ProposalState = "denied"
	Expired   ProposalState = "expired"
	Cancelled ProposalState = "cancelled" // replaced, or its asker is gone
	Undone    ProposalState = "undone"
)

// A Decision ends a proposal's wait.
type Decision struct {
	Proposal ProposalID `json:"proposal"`
	// State is Approved, Denied, Expired or Cancelled.
	State  ProposalState `json:"state"`
	Digest Digest        `json:"digest"`
	// Rule is the proposal's.
	Rule     Text      `json:"rule,omitempty"`
	Reason   Text      `json:"reason,omitempty"`
	Comments []Comment `json:"comments,omitempty"`
	// Selection is the approved part of a change. What it leaves out is denied.
	Selection Selection `json:"selection,omitempty"`
	// Landing is exactly what the approval of a change is about to do.
	Landing *Landing `json:"landing,omitempty"`
	// Withhold keeps an approved command's output from the task.
	Withhold bool `json:"withhold,omitempty"`
	// Grant makes the approval hold for later requests too.
	Grant *Grant `json:"grant,omitempty"`
}

// A Comment is the operator's remark on one line of a change.
type Comment struct {
	Path Text `json:"path"`
	// Line counts from 1 in the proposed file, or in the old one if Old is set.
	Line int  `json:"line"`
	Old  bool `json:"old,omitempty"`
	Text Text `json:"text"`
}

// An Outcome is what came of acting on an approval or an undo.
type Outcome struct {
	Proposal ProposalID `json:"proposal"`
	// Error says why the action did not happen. A change that failed was rolled
	// back, and its proposal returns to the state that it had before.
	Error Text `json:"error,omitempty"`
	// ExitCode, Stdout and Stderr are a command's. The output is stored as
	// content with secrets masked, and Cut is set if a limit shortened it.
	ExitCode *int   `json:"exit_code,omitempty"`
	Stdout   Digest `json:"stdout,omitzero"`
	Stderr   Digest `json:"stderr,omitzero"`
	Cut      bool   `json:"cut,omitempty"`
	// Result is a tool call's, as in [Answered].
	Result Digest `json:"result,omitzero"`
}

// A CheckResult is how one of the policy's checks went on a change.
type CheckResult struct {
	Proposal ProposalID `json:"proposal"`
	Name     Text       `json:"name"`
	Command  Words      `json:"command"`
	// Selection and Tree are what was checked: which part of the change, merged
	// onto the project with which fingerprint.
	Selection Selection `json:"selection,omitempty"`
	Tree      Digest    `json:"tree"`
	ExitCode  int       `json:"exit_code"`
	// Error says why the check could not run, or was ended.
	Error Text `json:"error,omitempty"`
	// Output names the end of what the check printed.
	Output Digest        `json:"output,omitzero"`
	Took   time.Duration `json:"took_ns"`
}

// Passed reports whether the check ran and exited with 0.
func (c CheckResult) Passed() bool { return c.Error == "" && c.ExitCode == 0 }
