package cli

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	"agentgate/boundary/hostfile"
)

// A writeFailure is the file's fault, and not that of what was being written to it.
type writeFailure struct{ error }

// cause leaves out the name of the temporary file.
func (f writeFailure) cause() error {
	if inner := errors.Unwrap(f.error); inner != nil {
		return inner
	}
	return f.error
}

func failedWrite(err error) error {
	if err != nil {
		return writeFailure{err}
	}
	return nil
}

// writeWhole puts at path, with mode 0600, all that write gives it or else
// nothing. A device or a pipe is written as it is.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return failedWrite(err)
		}
		defer file.Close()
		return writeBuffered(file, write)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	var filling error
	err := hostfile.WriteFrom(path, func(draft io.Writer) error {
		filling = writeBuffered(draft, write)
		return filling
	})
	return cmp.Or(filling, failedWrite(err))
}

func writeBuffered(file io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 64<<10)
	err := write(buffer)
	if flushErr := buffer.Flush(); flushErr != nil {
		return failedWrite(flushErr)
	}
	return err
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}
