// Package hostfile places, reads and replaces whole files outside any sandbox.
// A read is bounded in size and never waits for a writer. A file is replaced by
// a rename, so that nobody sees half of it.
package hostfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// A SizeError says that there was more to read than Limit bytes.
type SizeError struct{ Limit int64 }

func (e SizeError) Error() string {
	size, unit := e.Limit, "bytes"
	for _, larger := range []string{"KiB", "MiB"} {
		if size > 0 && size%1024 == 0 {
			size, unit = size/1024, larger
		}
	}
	return fmt.Sprintf("it is larger than the fixed limit of %d %s", size, unit)
}

// readFlags keep a FIFO from waiting for a writer.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// Read returns a regular file of up to limit bytes. Its error is an
// [*fs.PathError], whose cause may be a [SizeError].
func Read(name string, limit int64) ([]byte, error) {
	file, err := os.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil, err
	}
	return readRegular(file, limit)
}

// ReadIn is [Read] for a name that must not lead out of root.
func ReadIn(root *os.Root, name string, limit int64) ([]byte, error) {
	file, err := root.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil, err
	}
	return readRegular(file, limit)
}

func readRegular(file *os.File, limit int64) (data []byte, err error) {
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > limit:
		err = SizeError{limit}
	default:
		data, err = ReadAll(file, limit) // it may grow meanwhile
	}
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		err = &fs.PathError{Op: "read", Path: file.Name(), Err: err}
	}
	return data, err
}

// ReadAll reads to the end, or returns a [SizeError] one byte past limit.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, SizeError{limit}
	}
	return data, err
}
