package store

// The kinds of request between tasks.
const (
	KindTask    Kind = "task"    // start a child
	KindMessage Kind = "message" // send text to another task
)

// A Child is a task that another wants started.
type Child struct {
	Args Words `json:"args"`
	Dir  Text  `json:"dir"`
	// Agent names a profile. Args then starts with that name.
	Agent string `json:"agent,omitempty"`
	// Role and Phase narrow it beyond its parent. Each may be empty.
	Role  string `json:"role,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Fresh is set if it starts on the project, and not on a copy of its parent's stage.
	Fresh bool `json:"fresh,omitempty"`
	// Summary says what it may do, one rule a line.
	Summary []Text `json:"summary,omitempty"`
}

// A Message is text from one task to another.
type Message struct {
	To TaskID `json:"to"`
	// Pair is the two tasks as a rule names them, such as "parent -> child".
	Pair Text `json:"pair"`
	Text Text `json:"text"`
}

// Spawned records, for a parent, that its request has made a child.
type Spawned struct {
	Child TaskID `json:"child"`
	// Rule is the rule or approval that let it.
	Rule Text `json:"rule"`
}

// Sent records a message, before its receiver can have it.
type Sent struct {
	Message
	// Rule is the rule or approval that let it.
	Rule Text `json:"rule"`
}

// Received records that a task takes a message. It repeats the text, so that one
// task's records are whole without the other's.
type Received struct {
	From TaskID `json:"from"`
	Text Text   `json:"text"`
}

func (Spawned) eventType() Type  { return "child" }
func (Sent) eventType() Type     { return "send" }
func (Received) eventType() Type { return "receive" }
