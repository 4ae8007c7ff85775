package stage

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"agentgate/boundary/hostfile"
)

// A Spool is a folder that keeps writes to a stage, so that they can be recorded
// before they are made, and made again if that is interrupted.
type Spool string

type spooled struct {
	// Number tells these writes from others that were never recorded.
	Number int    `json:"number"`
	Items  []Item `json:"items"`
}

func (s Spool) list() string         { return filepath.Join(string(s), "list") }
func (s Spool) content(i int) string { return filepath.Join(string(s), strconv.Itoa(i)) }

// Filled reports whether the spool may hold writes that are still to be made.
func (s Spool) Filled() bool {
	_, err := os.Stat(s.list())
	return err == nil
}

// Fill calls edit with a stage that reads as st does and whose writes go to the
// spool, under this number.
func (s Spool) Fill(st Stage, number int, edit func(Stage) error) error {
	if err := errors.Join(os.RemoveAll(string(s)), os.Mkdir(string(s), 0o700)); err != nil {
		return err
	}
	deferred := &deferred{Stage: st, spool: s}
	if err := edit(deferred); err != nil {
		return errors.Join(err, os.RemoveAll(string(s)))
	}
	data, err := json.Marshal(spooled{number, deferred.items})
	if err != nil {
		return err
	}
	return hostfile.WriteUnsynced(s.list(), data)
}

// Drain makes the writes, if they have this number, and empties the spool.
func (s Spool) Drain(ctx context.Context, st Stage, number int) error {
	data, err := os.ReadFile(s.list())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var writes spooled
	if err == nil {
		err = json.Unmarshal(data, &writes)
	}
	if err == nil && writes.Number == number {
		err = s.write(ctx, st, writes.Items)
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(s.list()), os.RemoveAll(string(s)))
}

// write sends neighbouring files at once. Anything else may be making room, and keeps its turn.
func (s Spool) write(ctx context.Context, st Stage, items []Item) error {
	var files errgroup.Group
	files.SetLimit(8)
	for i, item := range items {
		if item.Type != File {
			if err := errors.Join(files.Wait(), st.Write(ctx, item, nil)); err != nil {
				return err
			}
			continue
		}
		files.Go(func() error {
			content, err := os.Open(s.content(i))
			if err != nil {
				return err
			}
			defer content.Close()
			return st.Write(ctx, item, content)
		})
	}
	return files.Wait()
}

type deferred struct {
	Stage
	spool Spool
	mu    sync.Mutex
	items []Item
}

func (d *deferred) Write(_ context.Context, item Item, content io.Reader) error {
	d.mu.Lock()
	name := d.spool.content(len(d.items))
	d.items = append(d.items, item)
	d.mu.Unlock()
	if item.Type != File {
		return nil
	}
	return create(name, Item{Type: File, Mode: 0o600}, content)
}
