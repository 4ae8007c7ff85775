package diffview

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"agentgate/store"
)

// content is both sides of a text file, and what reading them told.
type content struct {
	texts [2]*text
	shape *shape
}

// A shape is what a file's layout needs to know of its content. It is small,
// and is kept when the texts are let go.
type shape struct {
	lines      [2]int
	unfinished [2]bool
	// notes name the changes that are hard to see in the lines.
	notes []string
	// endsOnly holds the hunks that change nothing but line ends, unless all do.
	endsOnly map[int]bool
}

func (c *content) size() int {
	const perLine = 8
	return len(c.texts[before].data) + len(c.texts[after].data) + perLine*(c.shape.lines[before]+c.shape.lines[after])
}

// read fetches a text file's content.
func read(ctx context.Context, from store.ContentReader, f store.File) (*content, error) {
	var data [2]string
	for s, entry := range [2]store.Entry{f.Before, f.After} {
		if !entry.IsFile() {
			continue
		}
		r, err := from.Content(ctx, entry.Content)
		if err != nil {
			return nil, err
		}
		var all strings.Builder
		all.Grow(int(min(max(entry.Size, 0), keptBytes)))
		_, err = io.Copy(&all, r)
		r.Close()
		if err != nil {
			return nil, err
		}
		data[s] = all.String()
	}
	return newContent(data[before], data[after], f)
}

// newContent hides a byte order mark or CRLF that both sides share, so that an
// ordinary file reads cleanly. Where they differ they show as escapes.
func newContent(old, now string, f store.File) (*content, error) {
	s := &shape{endsOnly: map[int]bool{}}
	marked := func(data string) bool {
		return len(data) > len(byteOrderMark) && strings.HasPrefix(data, byteOrderMark)
	}
	switch {
	case marked(old) && (marked(now) || now == ""), marked(now) && old == "":
		if old == "" {
			s.notes = append(s.notes, "starts with a byte order mark")
		}
		old, now = strings.TrimPrefix(old, byteOrderMark), strings.TrimPrefix(now, byteOrderMark)
	case marked(old):
		s.notes = append(s.notes, "the byte order mark is removed")
	case marked(now):
		s.notes = append(s.notes, "a byte order mark is added")
	}

	terminator := "\n"
	was, is := endsOf(old), endsOf(now)
	if was == crlfEnds && (is == crlfEnds || is == noEnds) || is == crlfEnds && was == noEnds {
		terminator = "\r\n"
	}
	c := &content{[2]*text{newText(old, terminator), newText(now, terminator)}, s}
	for i, t := range c.texts {
		s.lines[i], s.unfinished[i] = t.lines(), t.unfinished()
	}
	if !fits(f.Hunks, s.lines) {
		return nil, errors.New("its hunks do not fit its content")
	}
	for i, hunk := range f.Hunks {
		if terminator == "\n" && (was != lfEnds || is != lfEnds) && c.onlyEndsDiffer(hunk) {
			s.endsOnly[i] = true
		}
	}
	only := len(s.endsOnly) == len(f.Hunks)
	if only {
		s.endsOnly = nil
	}
	switch {
	case only && was == is:
		s.notes = append(s.notes, "only line ends change")
	case only:
		s.notes = append(s.notes, fmt.Sprintf("only line ends change: %s → %s", was, is))
	case was == noEnds && is == crlfEnds:
		s.notes = append(s.notes, "CRLF line ends")
	case was != is && was != noEnds && is != noEnds:
		s.notes = append(s.notes, fmt.Sprintf("line ends change: %s → %s", was, is))
	}
	return c, nil
}

// fits reports whether hunks are in order, and lead from a file of so many lines
// to one of so many. Everything that indexes a text relies on it.
func fits(hunks []store.Hunk, lines [2]int) bool {
	var last store.Edit
	for _, hunk := range hunks {
		for _, e := range hunk {
			if gap := e.Old - last.OldEnd; gap < 0 || gap != e.New-last.NewEnd || e.OldEnd < e.Old || e.NewEnd < e.New {
				return false
			}
			last = e
		}
	}
	rest := lines[before] - last.OldEnd
	return rest >= 0 && rest == lines[after]-last.NewEnd
}

func (c *content) onlyEndsDiffer(hunk store.Hunk) bool {
	for _, e := range hunk {
		old, now := c.texts[before].stretch(e.Old, e.OldEnd), c.texts[after].stretch(e.New, e.NewEnd)
		if strings.ReplaceAll(old, "\r\n", "\n") != strings.ReplaceAll(now, "\r\n", "\n") {
			return false
		}
	}
	return true
}
