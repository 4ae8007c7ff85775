package runner

import (
	"time"

	"agentgate/store"
)

// Forwarding describes what the operator's forwarding.yaml has set up.
type Forwarding struct {
	// Error says why the file cannot be used. The last good settings stay.
	Error     store.Text `json:"error,omitempty"`
	Receivers []Receiver `json:"receivers"`
	// Metrics is the URL at which they are served, and MetricsError why they are not.
	Metrics      string     `json:"metrics,omitempty"`
	MetricsError store.Text `json:"metrics_error,omitempty"`
}

// A Receiver is a place that records are forwarded to.
type Receiver struct {
	Name string `json:"name"`
	// Protocol is syslog, http or webhook.
	Protocol string `json:"protocol"`
	// Address leaves out a URL's user, path and query, which may be secret.
	Address store.Text `json:"address"`
	// Through is the last record that it has had or does not want, and Behind
	// counts those after that.
	Through uint64 `json:"through"`
	Behind  uint64 `json:"behind"`
	// Sent counts the records that it has taken since the settings were read.
	Sent     uint64    `json:"sent"`
	LastSent time.Time `json:"last_sent,omitzero"`
	// Error is that of the last try, if it failed.
	Error        store.Text `json:"error,omitempty"`
	FailingSince time.Time  `json:"failing_since,omitzero"`
}
