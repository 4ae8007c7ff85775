// Package attention tells an operator who is looking elsewhere that something
// waits: by the bell, the window's title and a desktop notification.
package attention

import (
	"context"
	"fmt"
	"html"
	"io"
	"os/exec"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"agentgate/tui/internal/safe"
)

// quiet is how long one call stands for those that follow it, so that a burst
// of requests rings once.
const quiet = 2 * time.Second

// Ways says which means may be used.
type Ways struct{ Bell, Title, Notify bool }

// A Caller calls for the operator.
type Caller struct {
	Ways Ways
	// Terminal is written between frames.
	Terminal io.Writer
	Getenv   func(string) string
	// Focused is set while the terminal says that it has the focus.
	Focused bool

	title  string
	called time.Time
}

// Count shows in the window's title how many proposals wait.
func (c *Caller) Count(pending int) {
	title := "agentgate"
	if pending > 0 {
		title = fmt.Sprintf("(%d) agentgate", pending)
	}
	if c.Ways.Title && title != c.title {
		c.title = title
		fmt.Fprint(c.Terminal, ansi.SetWindowTitle(title))
	}
}

// Forget says that another program may have changed the title.
func (c *Caller) Forget() { c.title = "" }

// Call announces news, which may quote a task.
func (c *Caller) Call(ctx context.Context, now time.Time, news string) tea.Cmd {
	if now.Sub(c.called) < quiet {
		return nil
	}
	c.called = now
	if c.Ways.Bell {
		fmt.Fprint(c.Terminal, "\a")
	}
	if !c.Ways.Notify || c.Focused {
		return nil
	}
	news = ansi.Truncate(safe.Line(news), 160, "…")
	if program, err := exec.LookPath("notify-send"); err == nil && c.onDesktop() {
		return func() tea.Msg {
			ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
			defer cancel()
			// notify-send reads backslash escapes in a body, and a desktop reads markup.
			body := html.EscapeString(strings.ReplaceAll(news, `\`, `\\`))
			_ = exec.CommandContext(ctx, program, "--app-name=agentgate", "--", "agentgate", body).Run() // the screen says it too
			return nil
		}
	}
	fmt.Fprint(c.Terminal, c.sequence(news))
	return nil
}

func (c *Caller) onDesktop() bool {
	return c.Getenv("SSH_CONNECTION") == "" && c.Getenv("DISPLAY")+c.Getenv("WAYLAND_DISPLAY") != ""
}

// sequence asks the terminal to notify. It ends in ST, not BEL, so that it never rings.
func (c *Caller) sequence(news string) string {
	news = strings.ReplaceAll(news, ";", ",") // a semicolon would start another field
	request := "\x1b]9;agentgate: " + news + "\x1b\\"
	if name := c.Getenv("TERM"); strings.HasPrefix(name, "rxvt") || strings.HasPrefix(name, "foot") || c.Getenv("VTE_VERSION") != "" {
		request = "\x1b]777;notify;agentgate;" + news + "\x1b\\"
	}
	if c.Getenv("TMUX") != "" {
		return ansi.TmuxPassthrough(request)
	}
	return request
}
