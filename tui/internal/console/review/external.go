package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/boundary/environ"
	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/notice"
)

func (m *Model) getenv(name string) string { return environ.Get(m.env, name) }

// tool runs a command line of the operator's as git would, by the shell. The
// arguments are not part of that line.
func (m *Model) tool(commandLine string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", commandLine + ` "$@"`, "sh"}, args...)...)
	cmd.Env = m.env
	return cmd
}

// lend gives the terminal to a tool that a variable names, and then calls done.
func (m *Model) lend(cmd *exec.Cmd, variable string, done func()) tea.Cmd {
	return m.exec(cmd, func(err error) tea.Msg {
		done()
		return reply{m, func() tea.Cmd {
			if err != nil {
				return notice.Fail(runner.Failed.Errorf("$%s failed: %v", variable, err).WithHint("set %s to a program that you have", variable))
			}
			return m.body.recheck()
		}}
	})
}

// openPager shows paragraphs in $PAGER, followed by what rest writes.
func (m *Model) openPager(paragraphs []paragraph, rest func(io.Writer) error) tea.Cmd {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s\ndigest %s\n\n", m.proposal.ID, line(m.proposal.Title), m.proposal.Digest)
	for _, p := range paragraphs {
		if p.text != "" || p.label != "" {
			fmt.Fprintf(&text, "%-*s%s%s", labelWidth, p.label, p.lead(), p.text)
		}
		text.WriteByte('\n')
	}
	r, w := io.Pipe()
	cmd := m.tool(cmp.Or(m.getenv("PAGER"), "less"))
	cmd.Stdin = r
	release := context.AfterFunc(m.ctx, func() { r.Close() })
	write := func() tea.Msg {
		_, err := io.WriteString(w, text.String())
		if err == nil && rest != nil {
			err = rest(w)
		}
		w.CloseWithError(err)
		return nil
	}
	return tea.Batch(write, m.lend(cmd, "PAGER", func() { release(); r.Close() }))
}

// openEditor shows a copy of a file in $VISUAL or $EDITOR, at a line if not 0.
func (m *Model) openEditor(name store.Text, entry store.Entry, at int) tea.Cmd {
	if !entry.IsFile() {
		return notice.Say(notice.Warning, "a link has no content to open")
	}
	editor := cmp.Or(strings.TrimSpace(m.getenv("VISUAL")), strings.TrimSpace(m.getenv("EDITOR")), "vi")
	return notice.While("copying the file", m.background(func() func() tea.Cmd {
		dir, err := os.MkdirTemp(m.getenv("TMPDIR"), "agentgate-review-")
		if err != nil {
			return func() tea.Cmd { return notice.Fail(err) }
		}
		remove := func() { _ = os.RemoveAll(dir) } // what is left lies in the folder for temporary files
		release := context.AfterFunc(m.ctx, remove)
		file := filepath.Join(dir, copyName(string(name)))
		err = m.copyContent(entry.Content, file)
		return func() tea.Cmd {
			done := func() { release(); remove() }
			if err != nil {
				done()
				return notice.Fail(err)
			}
			cmd := m.tool(editor, append(editorFlags(editor, at), file)...)
			return m.lend(cmd, "EDITOR", done)
		}
	}))
}

func (m *Model) copyContent(d store.Digest, to string) error {
	r, err := m.reader.Content(m.ctx, d)
	if err != nil {
		return err
	}
	defer r.Close()
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, r)
	return errors.Join(err, f.Close())
}

// copyName keeps enough of a name for an editor to pick its colours. It drops
// what an editor might print raw, and the dot of a file that it might obey.
func copyName(name string) string {
	const longest = 100
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, filepath.Base(name))
	if name = name[max(0, len(name)-longest):]; name[0] == '.' {
		name = "_" + name
	}
	return name
}

// editorFlags asks the editors that it knows to be read-only, and to go to a line.
func editorFlags(editor string, at int) []string {
	goTo := fmt.Sprintf("+%d", max(1, at))
	switch filepath.Base(strings.Fields(editor)[0]) {
	case "vim", "nvim":
		return []string{"-R", "-n", "--cmd", "autocmd BufReadPre * setlocal nomodeline", goTo}
	case "vi", "view":
		return []string{"-R", goTo}
	case "nano":
		return []string{"-v", goTo}
	case "emacs", "micro", "kak", "hx":
		return []string{goTo}
	}
	return nil
}
