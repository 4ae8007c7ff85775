package store

import "time"

// Sampled is a batch of what a task's sandbox used, by the engine's account.
type Sampled struct {
	Samples []Sample `json:"samples"`
}

// A Sample covers a stretch of time in which little changed. Sizes are in bytes.
type Sample struct {
	// Time is its start.
	Time time.Time     `json:"time"`
	Span time.Duration `json:"span_ns"`
	// CPUs is the mean over the stretch. Memory, Processes and Disk are its peaks.
	CPUs      float64 `json:"cpus"`
	Memory    int64   `json:"memory"`
	Processes int64   `json:"processes"`
	Disk      int64   `json:"disk"`
	// Traffic is what had crossed the sandbox's wall by its end.
	Traffic int64 `json:"traffic"`
}

// Aside records, before it starts, a sandbox that serves a task and is not the
// task's own.
type Aside struct {
	// For is "check", "action" or "tool", or to fill a cache "setup", "go" or "agent".
	For string `json:"for"`
	// Env in it holds only the names of the variables that credentials or a tool
	// server's settings add.
	Started
	Dir    Text   `json:"dir"`
	Limits Limits `json:"limits"`
	// Network lists the rules that let it reach a host.
	Network []Text `json:"network,omitempty"`
}

func (Sampled) eventType() Type { return "usage" }
func (Aside) eventType() Type   { return "aside" }
