package replay

import (
	"context"
	"sort"

	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
	"agentgate/tui/internal/console/screen"
)

// lookBack is how many bytes of output before a step are drawn to show it. So a
// jump costs the same however long the task ran.
const lookBack = 1 << 20

// A scene names a task's terminal as it was after one record of output.
type scene struct {
	task store.TaskID
	seq  uint64
	// room is the size to draw at, for a task with no terminal of its own.
	room screen.Rect
}

// A film is a terminal that is wound forward through a task's recorded output.
type film struct {
	*emulator.Screen
	scene scene
	// release undoes the arrangement that closes the film with its timeline.
	release func() bool
	// ahead holds the records that were read and are not drawn yet.
	ahead []store.Record
}

// span returns the first and last of a task's output steps that make up its
// terminal at seq, or nil if it had printed nothing.
func span(outputs []*step, seq uint64) (first, last *step) {
	n := sort.Search(len(outputs), func(i int) bool { return outputs[i].seq > seq })
	if n == 0 {
		return nil, nil
	}
	last = outputs[n-1]
	return outputs[sort.Search(n, func(i int) bool { return outputs[i].written >= last.written-lookBack })], last
}

// reaches reports whether winding f on is the short way to a scene that begins at first.
func (f *film) reaches(want scene, first *step) bool {
	return f != nil && f.scene.task == want.task && f.scene.room == want.room && f.scene.seq >= first.seq && f.scene.seq <= want.seq
}

// wind draws the output after one record up to another.
func (f *film) wind(ctx context.Context, reader store.Reader, task store.TaskID, after, to uint64) (err error) {
	for after < to {
		if len(f.ahead) == 0 {
			if f.ahead, err = reader.Records(ctx, store.RecordQuery{Task: task, After: after}); err != nil || len(f.ahead) == 0 {
				return err
			}
		}
		r := f.ahead[0]
		f.ahead, after = f.ahead[1:], r.Seq
		out, _ := r.Event.(store.Output)
		for _, chunk := range out.Chunks {
			if chunk.Size != (store.Size{}) {
				f.Resize(chunk.Size)
			} else if chunk.Stream != store.Stdin {
				f.Write(chunk.Data)
			}
		}
	}
	return nil
}
