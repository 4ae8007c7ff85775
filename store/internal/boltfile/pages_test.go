package boltfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.etcd.io/bbolt"
)

func numbered(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// fileOf returns a database whose bucket "b" has even keys, and values of these sizes in turn.
func fileOf(t testing.TB, count uint64, sizes ...int) (path string, whole []byte) {
	path = filepath.Join(t.TempDir(), "test.db")
	err := Create(path, func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucket([]byte("b"))
		for n := uint64(1); err == nil && n <= count; n++ {
			err = Bucket{Bucket: b}.Add(numbered(2*n), bytes.Repeat([]byte{byte(n)}, sizes[int(n)%len(sizes)]))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return path, must(os.ReadFile(path))
}

func TestPlainReadsAgreeWithBbolt(t *testing.T) {
	for _, count := range []uint64{0, 1, 2000} {
		path, _ := fileOf(t, count, 1500, 0, 30, 1500, 1500, bulky, bulky+1)
		f := must(Open(path, true, 0))
		layout, release, _ := f.Begin()
		err := f.Update(func(tx *bbolt.Tx) error {
			ours, theirs := layout.Tree("b"), Bucket{Bucket: tx.Bucket([]byte("b"))}
			for n := range 2*count + 3 {
				k := numbered(n)
				if got, want := ours.Get(k), theirs.Get(k); !bytes.Equal(got, want) || (got == nil) != (want == nil) {
					t.Errorf("key %d of %d has %d bytes, not %d", n, count, len(got), len(want))
				}
				if (n%97 == 0 || n > 2*count) && !slices.EqualFunc(
					slices.AppendSeq(slices.Collect(ours.From(k)), ours.Below(k)),
					slices.AppendSeq(slices.Collect(theirs.From(k)), theirs.Below(k)), bytes.Equal) {
					t.Errorf("the keys about %d of %d differ", n, count)
				}
			}
			return nil
		})
		release()
		if err := errors.Join(err, f.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

// readEverything goes through a file as a reader does, with no check first.
func readEverything(path string) error {
	f, err := Open(path, false, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	layout, _, _ := f.Begin()
	return Guard(func() error {
		if b := layout.Tree("b"); b != nil {
			for k := range b.From(nil) {
				b.Get(k)
			}
			for range b.Below([]byte{0xff}) {
			}
		}
		return nil
	})
}

func TestALargeCraftedFileIsDamage(t *testing.T) {
	path, whole := fileOf(t, 3000, 1500)
	if len(whole) <= smallFile {
		t.Fatal(len(whole))
	}
	size := uint64(os.Getpagesize())
	lastChild := func(id uint64) (offset uint64) { return id*size + u16(whole[id*size+10:])*elementSize + 8 }
	f := must(Open(path, false, 0))
	layout, _, _ := f.Begin()
	root := layout.Tree("b").(*tree).root
	f.Close()
	branch, leaf := root, u64(whole[lastChild(root):])
	for u16(whole[leaf*size+8:]) == branchPage {
		branch, leaf = leaf, u64(whole[lastChild(leaf):])
	}
	child := func(id uint64) func([]byte) {
		return func(data []byte) { binary.NativeEndian.PutUint64(data[lastChild(branch):], id) }
	}
	damaged := func(err error) bool { return errors.As(err, new(Damage)) }

	first := page{head: whole[leaf*size:][:size], size: size}.keyAt(0)
	before := numbered(binary.BigEndian.Uint64(first) - 2)
	writes := map[string]func(Bucket) error{
		"an addition":          func(b Bucket) error { return b.Add(numbered(1<<40), nil) },
		"a deletion beside it": func(b Bucket) error { return b.Delete(before) },
		"a step into it": func(b Bucket) error {
			for range b.From(before) {
			}
			return nil
		},
	}
	write := func(f *File, use func(Bucket) error) error {
		return f.Update(func(tx *bbolt.Tx) error {
			b, _ := f.Bucket(tx, "b")
			return use(b)
		})
	}

	for name, craft := range map[string]func([]byte){
		"a loop":              child(root),
		"a page past the end": child(1 << 40),
		"a meta page":         child(1),
		"a page twice":        child(u64(whole[lastChild(branch)-elementSize:])),
		"a leaf that loops": func(data []byte) {
			copy(data[leaf*size+8:(leaf+1)*size], whole[branch*size+8:])
		},
		"a value past its page":   func(data []byte) { binary.NativeEndian.PutUint64(data[leaf*size+headerSize+8:], 1<<62|8) },
		"a leaf of endless pages": func(data []byte) { binary.NativeEndian.PutUint32(data[leaf*size+12:], 1<<31) },
	} {
		data := bytes.Clone(whole)
		craft(data)
		must(0, os.WriteFile(path, data, 0o600))
		if err := readEverything(path); !damaged(err) {
			t.Errorf("reading %s: %v", name, err)
		}
		f := must(Open(path, true, 0))
		layout, release, _ := f.BeginWhole()
		if err := layout.Check(); !damaged(err) {
			t.Errorf("checking %s: %v", name, err)
		}
		release()
		for how, use := range writes {
			if err := write(f, use); !damaged(err) {
				t.Errorf("%s, at %s: %v", name, how, err)
			}
		}
		f.Close()
	}

	// A sound file takes any mix of writes, and stays sound.
	path, _ = fileOf(t, 3000, 1500, 30, 1500, bulky+1, 5000)
	f = must(Open(path, true, 0))
	defer f.Close()
	f.NoSync = true
	for n := range uint64(300) {
		must(0, write(f, func(b Bucket) error {
			at := n * 997 % 3000
			return errors.Join(b.Delete(numbered(10*(at/5))), b.Add(numbered(2*at+1), make([]byte, 40*n)))
		}))
	}
	layout, release, _ := f.BeginWhole()
	defer release()
	must(0, layout.Check())
}

func FuzzRead(f *testing.F) {
	path, whole := fileOf(f, 20, 900, bulky+1, 5)
	f.Add(uint32(5<<12+8), []byte{1, 0, 1, 0})
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		data := bytes.Clone(whole)
		copy(data[int(at)%len(data):], patch)
		must(0, os.WriteFile(path, data, 0o600))
		if err := readEverything(path); err != nil && !errors.As(err, new(Damage)) {
			t.Fatal(err)
		}
	})
}
