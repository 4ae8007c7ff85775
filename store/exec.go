package store

import "time"

// An Exec is the start of a program inside a sandbox, as its guest tells of it.
type Exec struct {
	// Program is the file that is executed. Args[0] is only what it is told its name is.
	Program Text  `json:"program"`
	Args    Words `json:"args"`
	Dir     Text  `json:"dir,omitempty"`
}

// Execs is a batch of programs that a task started.
type Execs struct {
	Execs []Launch `json:"execs"`
	// Cut is set on the last batch when the limit on recorded output is met.
	Cut bool `json:"cut,omitempty"`
}

// A Launch is an exec that went ahead.
type Launch struct {
	Time time.Time `json:"time"`
	Exec
	// Rule is the rule, grant or approval that let it. It is empty under a
	// policy that allows every exec.
	Rule Text `json:"rule,omitempty"`
	// ByAgent marks an agent's hook, and what its own process started: a helper, or the shell round a command.
	ByAgent bool `json:"by_agent,omitempty"`
}

// A Part is one thing that a command would do, with the verdict on it.
type Part struct {
	Text    Text    `json:"text"`
	Verdict Verdict `json:"verdict"`
	Rule    Text    `json:"rule"`
	// Decided marks the part that gave the whole its verdict.
	Decided bool `json:"decided,omitempty"`
}

// A Grant is an approval that is remembered. It goes by its proposal's id.
type Grant struct {
	Rules []Text `json:"rules"`
	Scope Scope  `json:"scope"`
	// Expires is zero for a grant that holds until it is revoked.
	Expires time.Time `json:"expires,omitzero"`
}

// A Scope says for which later requests an approval holds.
type Scope string

// The scopes.
const (
	ScopeOnce    Scope = "once"
	ScopeTask    Scope = "task"
	ScopeProject Scope = "project"
)

// Revoked ends the grant that a proposal's approval made.
type Revoked struct {
	Proposal ProposalID `json:"proposal"`
}

// Tightened narrows a task by another role or phase. It holds the whole policy
// that applies from here on.
type Tightened struct {
	Policy Policy `json:"policy"`
}

// An Alert says that a task has departed from its project's usual behaviour.
type Alert struct {
	// Anomaly is a key of the policy's anomalies, such as "loop".
	Anomaly  string `json:"anomaly"`
	Message  Text   `json:"message"`
	Evidence []Text `json:"evidence,omitempty"`
	// Response is what the policy does about it: alert, tighten, pause or stop.
	Response string `json:"response"`
}

func (Execs) eventType() Type     { return "execs" }
func (Revoked) eventType() Type   { return "revoke" }
func (Tightened) eventType() Type { return "tighten" }
func (Alert) eventType() Type     { return "alert" }
