package wire

import (
	"io"
	"math"
	"time"

	"github.com/hashicorp/yamux"

	"agentgate/store"
)

// GuestRole is the argument that makes this program a sandbox's guest. The
// project's path follows it.
const GuestRole = "__guest"

// Places in every sandbox.
const (
	// ProgramDir holds this program.
	ProgramDir = "/.agentgate/program"
	// LowerDir and UpperDir show the stage's two layers, read-only.
	LowerDir = "/.agentgate/lower"
	UpperDir = "/.agentgate/upper"
	// SkillsDir holds a folder for each of the policy's skills.
	SkillsDir = "/.agentgate/skills"
	// NoticesFile gains a line for each thing that the task is told.
	NoticesFile = "/dev/shm/agentgate-notices"
)

// Calls from the supervisor to a guest.
const (
	// OpStart takes a [Start] and answers with [Running]. The command's streams,
	// launches and [Control] follow, and last an [Exit].
	OpStart Op = "start"
	// OpKill takes a [Kill].
	OpKill Op = "kill"
	// OpRules takes new [Rules].
	OpRules Op = "rules"
	// OpTell takes a line for the task.
	OpTell Op = "tell"
	// OpScan answers with lists of items, and last an empty one.
	OpScan Op = "scan"
	// OpOpen takes a path, and answers whether it exists and then with its data.
	OpOpen Op = "open"
	// OpWrite takes an item and then its data.
	OpWrite Op = "write"
)

// Calls from a program in a sandbox to the supervisor. Each takes an [Ask], and
// answers with what the program is to print and last an [Exit].
const (
	OpRequest Op = "request"
	OpPropose Op = "propose"
	// OpExec is the guest's own, for a process that it holds. Code 0 lets that go on.
	OpExec Op = "exec"
)

// OpTools is a client's session with the tool gateway. It takes [None] and then
// the client's messages as data, and answers as [OpRequest] does.
const OpTools Op = "mcp"

// Exit codes inside a sandbox, as a shell has them.
const (
	ExitFailed   = 125
	ExitDenied   = 126
	ExitNotFound = 127
)

// Start describes a sandbox's command.
type Start struct {
	Command  store.Words `json:"command"`
	Env      store.Words `json:"env"`
	Dir      store.Text  `json:"dir"`
	Terminal store.Size  `json:"terminal,omitzero"`
	// Rules is nil if execs are not to be watched.
	Rules   *Rules  `json:"rules,omitempty"`
	Network Network `json:"network,omitzero"`
	// Links are made first, and then Files.
	Files []File `json:"files,omitempty"`
	Links []Link `json:"links,omitempty"`
	// Self starts this program in the sandbox.
	Self []string `json:"self"`
}

// A Link is a symbolic link.
type Link struct {
	Path store.Text `json:"path"`
	To   store.Text `json:"to"`
}

// Rules let a guest judge execs.
type Rules struct {
	// Frozen is the policy. It is nil if that allows every exec.
	Frozen  []byte     `json:"frozen,omitempty"`
	Project store.Text `json:"project"`
	// ReadOnly are the folders whose programs the task cannot have supplied.
	ReadOnly store.Words `json:"read_only"`
	// Agent, Program, Helpers and Runs are those of a policy's Needs.
	Agent   string      `json:"agent,omitempty"`
	Program store.Words `json:"program,omitempty"`
	Helpers store.Words `json:"helpers,omitempty"`
	Runs    store.Words `json:"runs,omitempty"`
}

// Running says that a command has started.
type Running struct {
	// Unwatched says why its execs cannot be watched.
	Unwatched store.Text `json:"unwatched,omitempty"`
}

// An Exit ends a command's output.
type Exit struct {
	Code int `json:"code"`
	// Rule is what lets an exec go on.
	Rule store.Text `json:"rule,omitempty"`
}

// A Kill signals the command's process group or, with All, every process.
type Kill struct {
	// Signal is a name, such as SIGSTOP, as a Mac's numbers are not Linux's.
	Signal string `json:"signal"`
	All    bool   `json:"all,omitempty"`
}

// An Ask is what a program in a sandbox wants.
type Ask struct {
	Command store.Words `json:"command,omitempty"`
	Dir     store.Text  `json:"dir,omitempty"`
	Reason  store.Text  `json:"reason,omitempty"`
	// Program is an exec's file. Lineage names its process, and then the ancestors of that.
	Program store.Text `json:"program,omitempty"`
	Lineage []string   `json:"lineage,omitempty"`
	Family  Family     `json:"family,omitzero"`
	// ByAgent is set if that process is an agent's own.
	ByAgent bool `json:"by_agent,omitempty"`
}

// MuxConfig suits a stream whose other end may be frozen for any time.
func MuxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = math.MaxInt64
	config.StreamOpenTimeout = 0
	config.StreamCloseTimeout = 0 // it would discard what a slow reader has yet to take
	config.AcceptBacklog = 64
	config.LogOutput = io.Discard
	return config
}

// OverStream frames one stream of a multiplexer. Closing it ends a read that
// waits, which closing the stream alone would not.
func OverStream(stream *yamux.Stream) *Conn { return New(muxStream{stream}, FromGuest) }

type muxStream struct{ *yamux.Stream }

func (s muxStream) Close() error {
	_ = s.SetDeadline(time.Unix(1, 0)) // never fails
	return s.Stream.Close()
}
