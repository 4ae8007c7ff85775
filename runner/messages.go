package runner

import (
	"time"

	"agentgate/store"
)

// A Spec asks for a task. It carries all that the task takes from its caller,
// because the supervisor's own folder and environment are stale.
type Spec struct {
	// Resume names an ended task to run again on its stage. Its name, folder,
	// policy, image and backend are then the task's own, as is Command if it is empty.
	Resume  store.TaskID `json:"resume,omitempty"`
	Command store.Words  `json:"command"`
	// Dir is absolute.
	Dir store.Text `json:"dir"`
	// Env is the caller's environment. It finds the engine and the toolchains
	// and serves host commands. It is never stored, and the task never sees it.
	Env  store.Words `json:"env"`
	Name string      `json:"name,omitempty"`
	// Policy is a preset's name or a file's absolute path. Empty means the project's.
	Policy store.Text `json:"policy,omitempty"`
	Role   string     `json:"role,omitempty"`
	Phase  string     `json:"phase,omitempty"`
	Image  string     `json:"image,omitempty"`
	// Agent names a profile, as a Command that starts with such a name does too.
	// Command is then a prompt, the agent's own arguments, or a program to start in its place.
	Agent string `json:"agent,omitempty"`
	// Login names an agent whose login is to run in place of Command, with further arguments.
	Login     string      `json:"login,omitempty"`
	LoginArgs store.Words `json:"login_args,omitempty"`
	// Backend is docker, gvisor, bwrap or the name of one of the engine's runtimes.
	// Empty means docker or, on a machine with no engine, bwrap.
	Backend string `json:"backend,omitempty"`
	// Terminal gives the task a terminal of this size, unless it is zero.
	Terminal store.Size `json:"terminal,omitzero"`
	// Detach ends the stream once the task has started. A detached task with no
	// terminal has no input.
	Detach bool `json:"detach,omitempty"`
}

// A Message is one thing that a [Stream] brings. Exactly one field is set, apart from About.
type Message struct {
	// Stdout and Stderr are the task's exact bytes.
	Stdout []byte `json:"-"`
	Stderr []byte `json:"-"`
	// Progress describes slow work, and replaces the last Progress.
	Progress store.Text `json:"progress,omitempty"`
	// Notice is for the operator to read.
	Notice store.Text `json:"notice,omitempty"`
	// About is the proposal that a Notice announces, if any.
	About store.ProposalID `json:"about,omitempty"`
	// Started comes once, before any output.
	Started *store.Task `json:"started,omitempty"`
	// Size is the size that the task's terminal has from here on.
	Size *store.Size `json:"size,omitempty"`
	// Live comes once to a client that attached, between the recent output and
	// what follows.
	Live bool `json:"live,omitempty"`
	// Ended comes last. The task's last change is pending by then.
	Ended *store.Task `json:"ended,omitempty"`
}

// An Update is a step in a [Watch]. The first holds every task that is not
// removed and every pending proposal. Each later one holds those that changed,
// including tasks that were removed and proposals that were decided.
type Update struct {
	Tasks     []store.Task     `json:"tasks,omitempty"`
	Proposals []store.Proposal `json:"proposals,omitempty"`
	// Usage comes about once a second for each live task, and less often while one waits and does nothing.
	Usage []Usage `json:"usage,omitempty"`
}

// Usage is what a live task uses, in the units of [store.Limits].
type Usage struct {
	Task      store.TaskID `json:"task"`
	CPUs      float64      `json:"cpus"`
	Memory    int64        `json:"memory"`
	Processes int64        `json:"processes"`
	Disk      int64        `json:"disk"`
	// Traffic is the bytes that have crossed the sandbox's wall so far.
	Traffic int64 `json:"traffic"`
	// Time is how much of the time limit is spent.
	Time time.Duration `json:"time_ns"`
	// Calls counts the tool calls that an agent has told of, and Recent are the last few, oldest first.
	Calls  int           `json:"calls,omitempty"`
	Recent []store.Acted `json:"recent,omitempty"`
	// Skipped counts the readings before this one that were not sent, as they were like the last that was.
	Skipped int `json:"skipped,omitempty"`
}

// An Approval says yes to a proposal.
type Approval struct {
	Proposal store.ProposalID `json:"proposal"`
	// Digest, if set, must be the proposal's, or at least its first twelve digits.
	Digest string `json:"digest,omitempty"`
	// Selection may be in any order, and a path in it may be a folder.
	Selection store.Selection `json:"selection,omitempty"`
	// Reason and Comments go to the task, with the news of what was left out.
	Reason   store.Text      `json:"reason,omitempty"`
	Comments []store.Comment `json:"comments,omitempty"`
	// Commit applies the change and commits it. Branch commits it on a new
	// branch instead, and touches neither work tree nor index.
	Commit bool       `json:"commit,omitempty"`
	Branch store.Text `json:"branch,omitempty"`
	// Here applies the change even though the project has [Moved].
	Here bool `json:"here,omitempty"`
	// Withhold keeps a command's output from the task.
	Withhold bool `json:"withhold,omitempty"`
	// Scope makes a grant of the proposal's Grants, which lasts For so long, or
	// with zero until it is revoked.
	Scope store.Scope   `json:"scope,omitempty"`
	For   time.Duration `json:"for_ns,omitempty"`
	// NoResume keeps the feedback for an agent that has exited until it is next resumed.
	NoResume bool `json:"no_resume,omitempty"`
}

// A Denial says no to a proposal.
type Denial struct {
	Proposal store.ProposalID `json:"proposal"`
	Reason   store.Text       `json:"reason,omitempty"`
	Comments []store.Comment  `json:"comments,omitempty"`
	// NoResume is as in an [Approval].
	NoResume bool `json:"no_resume,omitempty"`
}

// A Part is a selection from a pending change.
type Part struct {
	Proposal  store.ProposalID `json:"proposal"`
	Selection store.Selection  `json:"selection,omitempty"`
}

// An Outlook foretells what approving a [Part] would meet right now.
type Outlook struct {
	// Merges are the files that moved on and will merge cleanly.
	Merges    []store.Text `json:"merges,omitempty"`
	Conflicts []Clash      `json:"conflicts,omitempty"`
	// Invalid says why the selection cannot stand alone.
	Invalid store.Text `json:"invalid,omitempty"`
	// Moved says how the project left the branch that the change started on.
	Moved      store.Text  `json:"moved,omitempty"`
	Neighbours []Neighbour `json:"neighbours,omitempty"`
	// Checks lists each of the policy's checks.
	Checks []Check `json:"checks,omitempty"`
}

// A Clash is a place where a change conflicts with the project.
type Clash struct {
	Path store.Text `json:"path"`
	// Line counts from 1 in the project's file. It is 0 for the file as a whole.
	Line int `json:"line,omitempty"`
	// Why is a phrase such as "you deleted it".
	Why store.Text `json:"why"`
}

// A Neighbour is another pending change that touches the same lines.
type Neighbour struct {
	Proposal store.ProposalID `json:"proposal"`
	Task     store.TaskID     `json:"task"`
	Path     store.Text       `json:"path"`
}

// A Check is where one of the policy's checks stands on a [Part].
type Check struct {
	Name    store.Text `json:"name"`
	Running bool       `json:"running,omitempty"`
	// Result is nil if the check has not run on this proposal.
	Result *store.CheckResult `json:"result,omitempty"`
	// Stale is set when Result is for another selection or an older tree.
	Stale bool `json:"stale,omitempty"`
}

// An Offer asks for a task's changes so far to be proposed. The new proposal
// replaces the task's pending change.
type Offer struct {
	Task store.TaskID `json:"task"`
	// Ignored are ignored files or folders to take in too.
	Ignored []store.Text `json:"ignored,omitempty"`
	// Denied takes in the parts that were denied and are still staged.
	Denied bool `json:"denied,omitempty"`
}

// Offered is the answer to an [Offer].
type Offered struct {
	// Proposal is nil when there is nothing new to propose.
	Proposal *store.Proposal `json:"proposal,omitempty"`
	// Notices name what changed and was not proposed.
	Notices []store.Text `json:"notices,omitempty"`
}

// Refreshed is the result of merging today's project into a stage.
type Refreshed struct {
	// Updated counts the paths that the stage took from the project.
	Updated   int          `json:"updated"`
	Conflicts []store.Text `json:"conflicts,omitempty"`
	// Proposal replaces the task's pending change, if it had one.
	Proposal store.ProposalID `json:"proposal,omitempty"`
}

// Trust compares a project's policy with the one that the operator trusts.
type Trust struct {
	Project store.Text `json:"project"`
	// Source is the policy's file, or empty if the project has none.
	Source store.Text `json:"source,omitempty"`
	// Digest is that of Text. Both are zero if the project has no policy.
	Digest store.Digest `json:"digest"`
	Text   store.Text   `json:"text,omitempty"`
	// Before is the text that is trusted now.
	Before  store.Text `json:"before,omitempty"`
	Trusted bool       `json:"trusted"`
}

// Status describes a running supervisor.
type Status struct {
	PID     int       `json:"pid"`
	Version string    `json:"version"`
	Since   time.Time `json:"since"`
	Live    int       `json:"live_tasks"`
	Pending int       `json:"pending"`

	// JournalSize is in bytes.
	JournalSize int64           `json:"journal_size"`
	JournalKey  store.PublicKey `json:"journal_key"`

	Forwarding Forwarding `json:"forwarding"`
}
