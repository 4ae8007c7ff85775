package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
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

// relaySignals forwards the signals that are meant for the task.
func (r *relay) relaySignals(ctx context.Context) {
	// insistence is how many requests to end it takes to stop a task by force.
	const insistence = 3
	signals := make(chan os.Signal, 16)
	// Catching SIGPIPE turns it into an error from the write.
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	signals <- syscall.SIGWINCH // the size may have changed while the task started

	r.workers.Go(func() {
		defer signal.Stop(signals)
		for requests := 0; ; {
			var received syscall.Signal
			select {
			case <-ctx.Done():
				return
			case s := <-signals:
				received = s.(syscall.Signal)
			}
			switch {
			case received == syscall.SIGPIPE:
			case received == syscall.SIGWINCH:
				if r.hasTerminal && terminal(r.Out) != nil {
					_ = r.stream.Resize(r.screenSize()) // a broken stream shows in Next
				}
			case received == syscall.SIGHUP:
				r.leave(errHungUp)
			case !r.owner:
				r.leave(exitStatus(128 + int(received)))
			default:
				r.signal(received)
				if received == syscall.SIGINT || received == syscall.SIGTERM {
					if requests++; requests == insistence {
						r.stop(ctx)
					}
				}
			}
		}
	})
}
