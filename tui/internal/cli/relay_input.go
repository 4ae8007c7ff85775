package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/muesli/cancelreader"
)

// consoleKey is Ctrl-].
const consoleKey = 0x1d

// relayInput passes our input to the task.
func (r *relay) relayInput(ctx context.Context) {
	keyboard := r.keyboard()
	switch {
	case !r.owner && !r.hasTerminal:
		// The input, if the task has any, is its owner's.
	case keyboard != nil:
		r.relayKeys(ctx, keyboard)
	case terminal(r.In) != nil:
		r.endInput()
	default:
		// A read of a pipe or a file cannot be called off, and nothing reads it
		// after us, so this goroutine is left to end with the process.
		go func() {
			_, _ = io.Copy(r.stream, r.In) // either way there is no more
			r.endInput()
		}()
	}
}

// relayKeys reads the terminal so that it can stop, for the console comes next.
func (r *relay) relayKeys(ctx context.Context, keyboard *os.File) {
	keys, err := cancelreader.NewReader(keyboard)
	if err != nil {
		r.leave(err)
		return
	}
	// The console's key must work while a task reads none of its input.
	typed := make(chan []byte, 256)
	r.workers.Go(func() {
		for data := range typed {
			_, _ = r.stream.Write(data) // a broken stream shows in Next
		}
		if ctx.Err() == nil {
			r.endInput()
		}
	})
	r.workers.Go(func() {
		defer close(typed)
		defer keys.Close()
		defer context.AfterFunc(ctx, func() { keys.Cancel() })()
		for {
			buffer := make([]byte, 4096)
			n, err := keys.Read(buffer)
			if r.screen.raw() && bytes.IndexByte(buffer[:n], consoleKey) >= 0 {
				r.leave(errConsoleKey)
				return
			}
			// In raw mode Ctrl-D is a key, so only a hang-up ends the input.
			if err != nil && (r.screen.raw() || errors.Is(err, syscall.EIO)) {
				r.leave(errHungUp)
			}
			if err != nil {
				return
			}
			typed <- buffer[:n]
		}
	})
}

func (r *relay) endInput() {
	if r.owner && !r.hasTerminal {
		_ = r.stream.CloseInput() // a broken stream shows in Next
	}
}
