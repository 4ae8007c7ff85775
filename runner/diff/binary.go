package diff

import (
	"bufio"
	"compress/zlib"
	"context"
	"encoding/binary"
	"fmt"

	"agentgate/store"
)

// binary writes both sides whole: the new one, then the old for `git apply -R`.
func (p patcher) binary(ctx context.Context, f store.File) error {
	fmt.Fprint(p.out, "GIT binary patch\n")
	for _, e := range []store.Entry{f.After, f.Before} {
		fmt.Fprintf(p.out, "literal %d\n", e.Size)
		lines := &base85Lines{out: p.out}
		packed, err := zlib.NewWriterLevel(lines, zlib.BestSpeed)
		if err != nil {
			return err
		}
		if err := p.copy(ctx, packed, e); err != nil {
			return err
		}
		if err := packed.Close(); err != nil {
			return err
		}
		if err := lines.flush(); err != nil {
			return err
		}
		fmt.Fprintln(p.out)
	}
	return nil
}

// base85Lines encodes bytes as the lines of a binary patch: a letter for how
// many bytes the line holds, then five digits for each four of them.
type base85Lines struct {
	out  *bufio.Writer
	held [52]byte
	n    int
}

func (b *base85Lines) Write(data []byte) (int, error) {
	for done := 0; done < len(data); {
		n := copy(b.held[b.n:], data[done:])
		done, b.n = done+n, b.n+n
		if b.n == len(b.held) {
			if err := b.flush(); err != nil {
				return done, err
			}
		}
	}
	return len(data), nil
}

func (b *base85Lines) flush() error {
	const (
		letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + letters + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	if b.n == 0 {
		return nil
	}
	clear(b.held[b.n:])
	line := append(b.out.AvailableBuffer(), letters[b.n-1])
	for i := 0; i < b.n; i += 4 {
		var group [5]byte
		for k, word := 4, binary.BigEndian.Uint32(b.held[i:]); k >= 0; k, word = k-1, word/85 {
			group[k] = digits[word%85]
		}
		line = append(line, group[:]...)
	}
	b.n = 0
	_, err := b.out.Write(append(line, '\n'))
	return err
}
