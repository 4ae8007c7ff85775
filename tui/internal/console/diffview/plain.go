package diffview

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// Plain returns a function that writes the whole diff as escaped text, for a
// pager. The function may run on any goroutine.
func (m *Model) Plain() func(io.Writer) error {
	files := make([]File, len(m.files))
	for i, f := range m.files {
		files[i] = File{File: f.File, Risks: f.Risks, context: f.context}
	}
	return func(w io.Writer) error {
		out := bufio.NewWriter(w)
		for i := range files {
			writeFile(m.ctx, out, m.contents, &files[i])
			if err := out.Flush(); err != nil {
				return err
			}
		}
		return nil
	}
}

func writeFile(ctx context.Context, out io.Writer, from store.ContentReader, f *File) {
	fmt.Fprintf(out, "\n=== %s (%s)\n", safe.Path(string(f.Path)), safe.Line(string(f.Status)))
	for _, risk := range f.Risks {
		fmt.Fprintln(out, "!", safe.Line(string(risk.Message)))
	}
	if text := words.File(f.File); text != "" {
		fmt.Fprintln(out, "#", text)
	}
	if len(f.Hunks) == 0 {
		return
	}
	c, err := read(ctx, from, f.File)
	if err != nil {
		fmt.Fprintln(out, "! cannot be shown:", safe.Line(err.Error()))
		return
	}
	for _, text := range c.shape.notes {
		fmt.Fprintln(out, "#", text)
	}
	l := layOut(f.Hunks, plan{context: contexts[f.context], shape: c.shape})
	for i := range l.rows {
		switch r := l.row(i); r.kind {
		case hunkTitle:
			first := l.row(i + 1)
			fmt.Fprintf(out, "@@ hunk %d/%d, line %d @@\n", r.hunk+1, len(f.Hunks), first.line[first.side()]+1)
		case unchanged:
			fmt.Fprintln(out, " "+safe.Block(c.texts[after].line(r.line[after])))
		case changed:
			s := r.side()
			fmt.Fprintln(out, "-+"[s:s+1]+safe.Block(c.texts[s].line(r.line[s])))
		case noNewline:
			fmt.Fprintln(out, `\`, missingNewline(f, r))
		}
	}
}
