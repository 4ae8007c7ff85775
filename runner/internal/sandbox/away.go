package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agentgate/boundary/hostfile"
)

// Away says where a stage is that an engine keeps. Its layers on this machine then stay empty.
type Away struct {
	Endpoint string
	// Name is the stage's there. It is empty if the note cannot be read.
	Name string
	// Made is set once the engine has it.
	Made bool
}

func (l Layers) awayFile() string { return filepath.Join(l.Dir, "away") }

// Away reports whether an engine keeps the stage, and where.
func (l Layers) Away() (away Away, isAway bool) {
	data, err := os.ReadFile(l.awayFile())
	_ = json.Unmarshal(data, &away) // the name stays empty
	return away, !errors.Is(err, fs.ErrNotExist)
}

// MoveAway notes that an engine keeps the stage.
func (l Layers) MoveAway(away Away) error {
	data, err := json.Marshal(away)
	if err != nil {
		return err
	}
	if away.Made {
		return hostfile.Write(l.awayFile(), data) // only this note leads to the task's work
	}
	return hostfile.WriteUnsynced(l.awayFile(), data)
}

// An upperReader is a [Container] whose stage is away. It passes over what it cannot read.
type upperReader interface {
	UpperSize(ctx context.Context) int64
	ReadUpper(ctx context.Context, folder string) []fs.DirEntry
}

// In returns the layers of a sandbox that runs, so that [Layers.Size] and
// [Layers.Gone] reach a stage that is away.
func (l Layers) In(b *Sandbox) Layers {
	l.away, _ = b.container.Container.(upperReader)
	return l
}
