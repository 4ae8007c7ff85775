package diff

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"

	"agentgate/store"
)

// Patch writes c as `git diff --binary` would, from its stored hunks. Binary
// and large files pass in constant memory. The format has no place for empty
// folders, nor for permission bits other than whether a file is executable.
func Patch(ctx context.Context, w io.Writer, from store.ContentReader, c *store.Change) error {
	p := patcher{out: bufio.NewWriter(w), from: from, newHash: sha1.New}
	if len(c.Origin.Commit) == hex.EncodedLen(sha256.Size) {
		p.newHash = sha256.New
	}
	for _, f := range c.Files {
		for _, piece := range splitRetyped(f) {
			if err := cmp.Or(ctx.Err(), p.file(ctx, piece)); err != nil {
				return fmt.Errorf("writing the patch for %q: %w", f.Path, err)
			}
		}
	}
	return p.out.Flush()
}

// splitRetyped turns a file that becomes a link, or the reverse, into the
// deletion and the addition that git takes it for.
func splitRetyped(f store.File) []store.File {
	if !f.Before.Exists() || !f.After.Exists() || f.Before.IsLink() == f.After.IsLink() {
		return []store.File{f}
	}
	return []store.File{
		{Path: cmp.Or(f.From, f.Path), Before: f.Before, Form: f.Form},
		{Path: f.Path, After: f.After, Form: f.Form},
	}
}

type patcher struct {
	// out keeps the first error of a write, and returns it from later ones.
	out     *bufio.Writer
	from    store.ContentReader
	newHash func() hash.Hash
}

func (p patcher) file(ctx context.Context, f store.File) error {
	edited := f.Before.Content != f.After.Content || f.Before.Link != f.After.Link
	if !edited && f.From == "" && gitMode(f.Before) == gitMode(f.After) {
		return nil
	}
	p.header(f)
	// Only the index line tells git that what is renamed is a link, and so that
	// files may be put beneath its old name.
	if !edited && !f.Before.IsLink() {
		return nil
	}
	if err := p.index(ctx, f); err != nil {
		return err
	}
	if f.Form != store.FormText && (f.Before.IsFile() || f.After.IsFile()) {
		return p.binary(ctx, f)
	}
	return p.text(ctx, f)
}

func (p patcher) header(f store.File) {
	old := cmp.Or(f.From, f.Path)
	fmt.Fprintf(p.out, "diff --git %s %s\n", quote("a/"+old), quote("b/"+f.Path))
	switch before, after := gitMode(f.Before), gitMode(f.After); {
	case !f.Before.Exists():
		fmt.Fprintf(p.out, "new file mode %s\n", after)
	case !f.After.Exists():
		fmt.Fprintf(p.out, "deleted file mode %s\n", before)
	case before != after:
		fmt.Fprintf(p.out, "old mode %s\nnew mode %s\n", before, after)
	}
	if f.From != "" {
		fmt.Fprintf(p.out, "rename from %s\nrename to %s\n", quote(f.From), quote(f.Path))
	}
}

// index names both sides as git objects, in full, which a binary patch needs.
func (p patcher) index(ctx context.Context, f store.File) error {
	var ids [2][]byte
	for i, e := range []store.Entry{f.Before, f.After} {
		h := p.newHash()
		if ids[i] = make([]byte, h.Size()); !e.Exists() {
			continue
		}
		fmt.Fprintf(h, "blob %d\x00%s", e.Size+int64(len(e.Link)), e.Link)
		if err := p.copy(ctx, h, e); err != nil {
			return err
		}
		ids[i] = h.Sum(nil)
	}
	mode := ""
	if gitMode(f.Before) == gitMode(f.After) {
		mode = " " + gitMode(f.After)
	}
	_, err := fmt.Fprintf(p.out, "index %x..%x%s\n", ids[0], ids[1], mode)
	return err
}

// copy writes e's content, if it is a file.
func (p patcher) copy(ctx context.Context, w io.Writer, e store.Entry) error {
	if !e.IsFile() {
		return nil
	}
	r, err := p.from.Content(ctx, e.Content)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}

func (p patcher) text(ctx context.Context, f store.File) error {
	before, err := store.ReadContent(ctx, p.from, f.Before.Content)
	if err != nil {
		return err
	}
	after, err := store.ReadContent(ctx, p.from, f.After.Content)
	if err != nil {
		return err
	}
	if f.Form == store.FormLink {
		before, after = []byte(f.Before.Link), []byte(f.After.Link)
		f.Hunks = Hunks(before, after)
	}
	if len(f.Hunks) == 0 {
		return nil
	}
	fmt.Fprintf(p.out, "--- %s\n+++ %s\n", label("a/"+cmp.Or(f.From, f.Path), f.Before), label("b/"+f.Path, f.After))
	old, updated := Lines(before), Lines(after)
	for _, hunk := range f.Hunks {
		writeHunk(p.out, hunk, old, updated)
	}
	return nil
}

func writeHunk(w *bufio.Writer, hunk store.Hunk, before, after [][]byte) {
	first, last := hunk[0], hunk[len(hunk)-1]
	above, below := min(Context, first.Old), min(Context, len(before)-last.OldEnd)
	fmt.Fprintf(w, "@@ -%s +%s @@\n", lineRange(first.Old-above, last.OldEnd+below), lineRange(first.New-above, last.NewEnd+below))
	write := func(sign rune, lines [][]byte) {
		for _, line := range lines {
			fmt.Fprintf(w, "%c%s", sign, line)
			if line[len(line)-1] != '\n' {
				fmt.Fprint(w, "\n\\ No newline at end of file\n")
			}
		}
	}
	at := first.Old - above
	for _, edit := range hunk {
		write(' ', before[at:edit.Old])
		write('-', before[edit.Old:edit.OldEnd])
		write('+', after[edit.New:edit.NewEnd])
		at = edit.OldEnd
	}
	write(' ', before[at:at+below])
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func gitMode(e store.Entry) string {
	switch {
	case !e.Exists():
		return ""
	case e.IsLink():
		return "120000"
	case e.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// label names one side above the hunks. A tab says where a name with spaces ends.
func label(name store.Text, e store.Entry) string {
	switch {
	case !e.Exists():
		return "/dev/null"
	case strings.Contains(string(name), " "):
		return quote(name) + "\t"
	}
	return quote(name)
}

// quote returns name as git writes it: as a C string, unless it is plain ASCII.
// A folder that ends in a space is quoted too, or git could not read the header.
func quote(name store.Text) string {
	const special, letters = "\a\b\t\n\v\f\r\"\\", `abtnvfr"\`
	var out []byte
	for _, c := range []byte(name) {
		if i := strings.IndexByte(special, c); i >= 0 {
			out = append(out, '\\', letters[i])
		} else if c < ' ' || c > '~' {
			out = fmt.Appendf(out, `\%03o`, c)
		} else {
			out = append(out, c)
		}
	}
	if len(out) == len(name) && !strings.Contains(string(name), " /") {
		return string(name)
	}
	return `"` + string(out) + `"`
}
