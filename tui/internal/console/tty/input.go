package tty

import (
	"bytes"
	"os"

	tea "github.com/charmbracelet/bubbletea"
)

// typed offers input to the model before it is read as keys.
type typed struct {
	bytes []byte
	// taken receives how many of the bytes the model took.
	taken chan int
}

// A tap is the terminal's input as Bubble Tea reads it. Keys that have been
// parsed cannot all be spelt again, so a model that passes them on to a task
// takes the bytes from here.
type tap struct {
	*os.File
	host *host
}

// Read waits for the model's answer, so that bytes and keys stay in order.
func (t tap) Read(p []byte) (int, error) {
	n, err := t.File.Read(p)
	if err != nil {
		t.host.end(nil) // the terminal is gone
		return 0, err
	}
	input, _ := cutAnswers(bytes.Clone(p[:n]))
	offer := typed{input, make(chan int, 1)}
	t.host.program.Send(offer)
	select {
	case taken := <-offer.taken:
		return copy(p, input[taken:]), nil
	case <-t.host.ctx.Done():
		return 0, nil
	}
}

// earlyKeys returns the plain keys that were typed before the first frame, up to
// the first that is not plain.
func earlyKeys(input []byte) []tea.Msg {
	var keys []tea.Msg
	for _, r := range string(input) {
		switch {
		case r == '\x1b':
			return keys
		case r < ' ' || r == '\x7f':
			keys = append(keys, tea.KeyMsg{Type: tea.KeyType(r)})
		default:
			keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
		}
	}
	return keys
}
