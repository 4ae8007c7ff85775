package wire

import (
	"encoding/binary"
	"os"

	"agentgate/store"
)

// The greeting and OpRetire are how two builds meet, so neither may ever change.

// OpRetire asks the supervisor to exit if it is idle. The reply is a [Work]. If
// that is zero, the connection ends when the supervisor has.
const OpRetire Op = "retire"

// A Greeting is the supervisor's first word on each connection.
type Greeting struct {
	Version string       `json:"version"`
	Build   store.Digest `json:"build,omitzero"`
}

// Work is what keeps a supervisor from retiring.
type Work struct {
	Tasks int `json:"tasks"`
	// Others counts checks, and commands that wait for an answer.
	Others int `json:"others"`
}

// InstalledBuild identifies the file that is now at this program's path, which
// is the one that a new supervisor would run. It is zero if there is none.
func InstalledBuild() (build store.Digest) {
	// Go's linker puts a hash of the whole program this near to its start.
	const head = 32 << 10
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return build
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return build
	}
	start := make([]byte, head, head+8)
	if _, err := file.ReadAt(start, 0); err != nil {
		return build
	}
	return store.Sum(binary.BigEndian.AppendUint64(start, uint64(info.Size())))
}
