package store

import "time"

// A Task is a command with its stage, as the records so far leave it.
type Task struct {
	ID    TaskID    `json:"id"`
	State TaskState `json:"state"`
	// ExitCode is nil until the task ends.
	ExitCode *int `json:"exit_code"`
	Setup

	Created time.Time `json:"created"`
	Ended   time.Time `json:"ended,omitzero"`
	// Cause says why the task ended, when its command did not simply exit.
	Cause   Text `json:"cause,omitempty"`
	Paused  bool `json:"paused,omitempty"`
	Removed bool `json:"removed,omitempty"`
	// Tokens is zero for a task that has used no model and has no budget.
	Tokens Spending `json:"tokens,omitzero"`
	// Alerts holds the task's latest alerts, oldest first.
	Alerts []Alert `json:"alerts,omitempty"`
	// Pending lists the task's undecided proposals, oldest first.
	Pending []ProposalID `json:"pending,omitempty"`
	// WaitsFor lists those of Pending that a program in the task is blocked on.
	WaitsFor []ProposalID `json:"waits_for,omitempty"`
}

// Label returns the task's id, followed by its name if it has one.
func (t Task) Label() string {
	if t.Name == "" {
		return t.ID.String()
	}
	return t.ID.String() + " " + t.Name
}

// A TaskState says whether a task runs, and if not, how it ended.
type TaskState string

// The states of a task.
const (
	Running     TaskState = "running"
	Waiting     TaskState = "waiting"     // blocked on the operator
	Done        TaskState = "done"        // exited with 0
	Failed      TaskState = "failed"      // exited otherwise, hit a limit or could not start
	Stopped     TaskState = "stopped"     // by the operator
	Interrupted TaskState = "interrupted" // the supervisor, guest or engine died
)

// Live reports whether a task in this state has a sandbox.
func (s TaskState) Live() bool { return s == Running || s == Waiting }

// Setup is what a task was asked to do, and under which rules.
type Setup struct {
	// Name is optional, and holds only letters, digits, '.', '_' and '-'.
	Name    string `json:"name"`
	Project Text   `json:"project"`
	Dir     Text   `json:"dir"`
	Command Words  `json:"command"`
	// Image is empty when the sandbox shows the host's toolchains.
	Image Text `json:"image,omitempty"`
	// Foreign is set if this machine's programs cannot run in the image.
	Foreign bool `json:"foreign,omitempty"`
	// Agent names a profile. Command then starts with that name, unless it is another program.
	Agent string `json:"agent,omitempty"`
	// Backend is what makes its sandboxes, as `run --backend` names it.
	Backend string `json:"backend,omitempty"`
	// Terminal is the first size of the task's terminal, or zero if it has none.
	Terminal Size   `json:"terminal,omitzero"`
	Origin   Origin `json:"origin,omitzero"`
	Policy   Policy `json:"policy"`
	Limits   Limits `json:"limits"`
	// Parent is the task that asked for this one, if one did.
	Parent TaskID `json:"parent,omitzero"`
}

// A Size is a terminal's, in cells.
type Size struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
}

// An Origin is where a project's git repository stood. It is zero outside git.
type Origin struct {
	// Branch is empty on a detached HEAD.
	Branch Text `json:"branch,omitempty"`
	// Commit is empty before the first commit.
	Commit string `json:"commit,omitempty"`
}

// Policy identifies the policy that a task runs under.
type Policy struct {
	// Source is a file's path or a preset's name.
	Source Text `json:"source"`
	// Digest names the policy's text, which is stored as content.
	Digest Digest `json:"digest"`
	// Role and Phase narrow the policy. Each may be empty.
	Role  string `json:"role,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Summary says what the task may do, one rule a line.
	Summary []Text `json:"summary,omitempty"`
}

// Limits bound a sandbox. Sizes are in bytes. Zero means no limit.
type Limits struct {
	CPUs      float64       `json:"cpus"`
	Memory    int64         `json:"memory"`
	Processes int64         `json:"processes"`
	Disk      int64         `json:"disk"`
	Time      time.Duration `json:"time_ns"`
	// Tokens is the first budget, and what each going on adds.
	Tokens int64 `json:"tokens,omitempty"`
}
