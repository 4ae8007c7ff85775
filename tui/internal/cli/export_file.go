package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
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
	temp, err := os.CreateTemp(filepath.Dir(path), ".agentgate-export-*")
	if err != nil {
		return failedWrite(err)
	}
	defer func() { _ = os.Remove(temp.Name()) }() // it has gone if all went well
	defer temp.Close()
	if err := writeBuffered(temp, write); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return failedWrite(err)
	}
	return failedWrite(os.Rename(temp.Name(), path))
}

func writeBuffered(file *os.File, write func(io.Writer) error) error {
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
