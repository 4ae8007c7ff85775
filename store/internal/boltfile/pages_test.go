package boltfile

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"
)

// A file past smallFile is opened on the strength of its branches alone.
func TestALargeFileIsCheckedInTwoSteps(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.db")
	err := Create(path, func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucket([]byte("b"))
		for n := uint64(0); err == nil && n < 3000; n++ {
			err = Put(b, binary.BigEndian.AppendUint64(nil, n), make([]byte, 1500))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	whole, err := os.ReadFile(path)
	if err != nil || len(whole) <= smallFile {
		t.Fatal(len(whole), err)
	}
	size := uint64(os.Getpagesize())
	lastChild := func(id uint64) (offset uint64) { return id*size + u16(whole[id*size+10:])*elementSize + 8 }
	var root uint64
	try := func(offset, value uint64) (opening, checking error) {
		data := append([]byte(nil), whole...)
		if offset != 0 {
			binary.NativeEndian.PutUint64(data[offset:], value)
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := Open(path, false, 0)
		if err != nil {
			return err, nil
		}
		defer f.Close()
		return nil, f.View(func(tx *bbolt.Tx) error {
			root = uint64(tx.Bucket([]byte("b")).Root())
			layout, err := f.Layout()
			return errors.Join(err, layout.Check())
		})
	}
	damaged := func(err error) bool { return errors.As(err, new(Damage)) }

	if opening, checking := try(0, 0); opening != nil || checking != nil {
		t.Fatalf("a sound file: %v, %v", opening, checking)
	}
	branch, leaf := root, u64(whole[lastChild(root):])
	for u16(whole[leaf*size+8:]) == branchPage {
		branch, leaf = leaf, u64(whole[lastChild(leaf):])
	}
	for name, child := range map[string]uint64{"a loop": root, "a page past the end": 1 << 40, "a meta page": 1} {
		if opening, _ := try(lastChild(branch), child); !damaged(opening) {
			t.Errorf("%s: %v", name, opening)
		}
	}
	if opening, checking := try(leaf*size+headerSize+8, 1<<62|8); opening != nil || !damaged(checking) {
		t.Errorf("a value past its page: %v, %v", opening, checking)
	}
}
