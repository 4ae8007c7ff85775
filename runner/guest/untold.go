//go:build linux

package guest

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"strings"
	"syscall"

	"agentgate/runner/internal/wire"
)

// passUntold hands the model, with a tool's result, what that result does not
// show, such as why a program was denied. The event is the agent's name for the hook.
func passUntold(event string, output io.Writer) error {
	type context struct {
		Event string `json:"hookEventName"`
		Text  string `json:"additionalContext"`
	}
	text := takeFile(wire.UntoldFile)
	if text == "" {
		return nil
	}
	return json.NewEncoder(output).Encode(map[string]context{"hookSpecificOutput": {event, text}})
}

// takeFile removes a file and returns its start. Of hooks that run side by side, one gets it.
func takeFile(name string) string {
	const most = 64 << 10
	taken := name + "." + rand.Text()
	if os.Rename(name, taken) != nil {
		return ""
	}
	defer func() { _ = os.Remove(taken) }() // the task may have been first
	file, err := os.OpenFile(taken, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, most)) // the task may have broken the file
	return strings.TrimSpace(string(text))
}
