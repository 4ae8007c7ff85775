package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// PutTaskFile keeps r's bytes, encrypted, as the task's file of that name, which
// has only small letters, digits and '-'. It replaces the file whole or not at
// all. A task's files are working state: they are in no record and no export.
func (j *Journal) PutTaskFile(task TaskID, name string, r io.Reader) error {
	path, err := j.taskFilePath(task, name)
	if err != nil {
		return err
	}
	file, err := j.beside.receive(j.key, r)
	if err != nil {
		return err
	}
	defer file.discard()
	return file.keepAs(path)
}

// TaskFile opens what [Journal.PutTaskFile] kept, or fails with [ErrNotFound].
func (j *Journal) TaskFile(task TaskID, name string) (io.ReadCloser, error) {
	path, err := j.taskFilePath(task, name)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the %s of %s: %w", name, task, ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	plain, err := j.key.Decrypt(file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("the %s of %s is damaged: %w", name, task, err)
	}
	return readCloser{plain, file}, nil
}

// DeleteTaskFiles deletes whatever files a task has.
func (j *Journal) DeleteTaskFiles(task TaskID) error {
	if task == 0 {
		return nil
	}
	return os.RemoveAll(j.beside.ofTask(task))
}

func (j *Journal) taskFilePath(task TaskID, name string) (string, error) {
	if !j.writable() {
		return "", errReadOnly
	}
	if task == 0 || name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return "", fmt.Errorf("task %q can have no file named %q", task, name)
	}
	return filepath.Join(j.beside.ofTask(task), name), nil
}

type readCloser struct {
	io.Reader
	io.Closer
}
