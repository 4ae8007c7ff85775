package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/charmbracelet/x/termios"
	"golang.org/x/sys/unix"

	"agentgate/tui/internal/ready"
)

// relayInput passes our input to the task.
func (r *relay) relayInput(ctx context.Context) {
	switch keyboard := r.keyboard(); {
	case !r.owner && !r.hasTerminal:
		// The input, if the task has any, is its owner's.
	case keyboard != nil && !r.prompted:
		// The console's key must work while a task reads none of its input.
		typed := make(chan []byte, 256)
		r.workers.Go(func() { r.sendKeys(ctx, typed) })
		r.workers.Go(func() {
			defer close(typed)
			if err := r.readKeys(ctx, keyboard, typed); err != nil {
				r.leave(err)
			}
		})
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

func (r *relay) sendKeys(ctx context.Context, typed <-chan []byte) {
	for data := range typed {
		_, _ = r.stream.Write(data) // a broken stream shows in Next
	}
	if ctx.Err() == nil {
		r.endInput()
	}
}

func (r *relay) endInput() {
	if r.owner && !r.hasTerminal {
		_ = r.stream.CloseInput() // a broken stream shows in Next
	}
}

// readKeys reads the terminal until its input ends, ctx does, or there is a
// cause to leave. It never blocks in a read, for the console comes next.
func (r *relay) readKeys(ctx context.Context, keyboard *os.File, typed chan<- []byte) error {
	ended, end, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ended.Close()
	context.AfterFunc(ctx, func() { end.Close() })
	for {
		ready.Within(-1, keyboard, ended)
		if ctx.Err() != nil {
			return nil
		}
		if !r.screen.raw() && r.othersKeys(keyboard) {
			ready.Within(200*time.Millisecond, ended)
			continue
		}
		data, err := r.takeKeys(keyboard)
		if len(data) > 0 {
			r.screen.typed()
			typed <- data
		}
		switch {
		case err == nil:
		case errors.Is(err, errConsoleKey):
			return err
		case r.screen.raw() || errors.Is(err, syscall.EIO):
			// In raw mode Ctrl-D is a key, so only a hang-up ends the input.
			return errHungUp
		default:
			return nil
		}
	}
}

// othersKeys reports whether another program has the terminal for now: the
// shell, once we are in the background, or a pager that our output is piped to.
func (r *relay) othersKeys(keyboard *os.File) bool {
	state, err := termios.GetTermios(int(keyboard.Fd()))
	return err == nil && (state.Lflag&unix.ICANON == 0 || r.keyboard() == nil)
}

// takeKeys returns what has been typed. It takes a byte at a time, so that the
// keys after the console's own are left for the console to read.
func (r *relay) takeKeys(keyboard *os.File) ([]byte, error) {
	const most = 4096
	var data []byte
	for len(data) < most && ready.Within(0, keyboard) {
		var key [1]byte
		if _, err := io.ReadFull(keyboard, key[:]); err != nil {
			return data, err
		}
		if r.screen.raw() && key[0] == r.keys.PrefixByte() {
			return data, errConsoleKey
		}
		data = append(data, key[0])
	}
	return data, nil
}
