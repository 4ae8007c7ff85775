package diffview

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"agentgate/runner/diff"
	"agentgate/store"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/theme"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "20")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// A shelf is stored content that counts its reads.
type shelf struct {
	data  map[store.Digest]string
	reads int
}

func (s *shelf) Content(_ context.Context, d store.Digest) (io.ReadCloser, error) {
	s.reads++
	if data, ok := s.data[d]; ok {
		return io.NopCloser(strings.NewReader(data)), nil
	}
	return nil, store.ErrNotFound
}

func (s *shelf) file(path, old, now string) store.File {
	if s.data == nil {
		s.data = map[store.Digest]string{}
	}
	entry := func(data string) store.Entry {
		d := store.Sum([]byte(data))
		s.data[d] = data
		return store.Entry{Content: d, Size: int64(len(data)), Mode: 0o644}
	}
	return store.File{
		Path: store.Text(path), Status: store.Modified, Form: store.FormText,
		Before: entry(old), After: entry(now), Hunks: diff.Hunks([]byte(old), []byte(now)),
	}
}

// numbered returns n lines, of which those named, counted from 1, are edited.
func numbered(n int, edited ...int) string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d\n", i+1)
	}
	for _, i := range edited {
		lines[i-1] = fmt.Sprintf("line %d edited\n", i)
	}
	return strings.Join(lines, "")
}

func open(s *shelf, look Look, files ...store.File) *Model {
	m := New(context.Background(), s, theme.New(termenv.TrueColor, true), files, nil)
	m.SetLook(look)
	finish(m, nil)
	return m
}

// finish runs cmd and all the work that follows, and returns what was said.
func finish(m *Model, cmd tea.Cmd) (said string) {
	for queue := []tea.Cmd{cmd, m.Update(nil)}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == nil {
			continue
		}
		switch msg := queue[0]().(type) {
		case tea.BatchMsg:
			queue = append(queue, msg...)
		case notice.Work:
			queue = append(queue, msg.Run)
		case notice.Message:
			said += msg.Text
		default:
			queue = append(queue, m.Update(msg))
		}
	}
	return said
}

func shown(m *Model) string {
	finish(m, nil)
	return ansi.Strip(strings.Join(m.View(true), "\n"))
}

func cursorLine(m *Model) string {
	_, rest, _ := strings.Cut(shown(m), "▌")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Join(strings.Fields(line), " ")
}
