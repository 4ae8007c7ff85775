package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

func TestTaskFilesAreSealedReplacedAndDeleted(t *testing.T) {
	dir := t.TempDir()
	j := openIn(t, dir)
	check(t, j.PutTaskFile(1, "state", strings.NewReader("the first")))
	check(t, j.PutTaskFile(1, "state", strings.NewReader("the second")))
	equal(t, j.PutTaskFile(1, "state", iotest.ErrReader(io.ErrClosedPipe)), io.ErrClosedPipe)
	if j.PutTaskFile(1, "a/../b", strings.NewReader("")) == nil {
		t.Error("a name may leave its folder")
	}
	if bytes.Contains(must(os.ReadFile(must(j.taskFilePath(1, "state")))), []byte("second")) {
		t.Error("the file is not encrypted")
	}
	check(t, j.Close())

	j = openIn(t, dir)
	file := must(j.TaskFile(1, "state"))
	equal(t, string(must(io.ReadAll(file))), "the second")
	check(t, errors.Join(file.Close(), j.DeleteTaskFiles(1)))
	_, err := j.TaskFile(1, "state")
	equal(t, errors.Is(err, ErrNotFound), true)
}
