//go:build linux

package guest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

const mostHookInput = 32 << 20

// hookInput is what Claude Code, Codex and Gemini CLI all give a hook.
type hookInput struct {
	Event   string          `json:"hook_event_name"`
	Session string          `json:"session_id"`
	Tool    string          `json:"tool_name"`
	Call    string          `json:"tool_use_id"`
	Input   json.RawMessage `json:"tool_input"`
	// Gemini CLI has its own name for the last message.
	Message  string `json:"last_assistant_message"`
	Response string `json:"prompt_response"`
	Prompt   string `json:"prompt"`
}

// hook is `agentgate hook EVENT`. It exits 1 when it fails, as an agent takes 2 for a veto.
func hook(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	err := errors.New("hook takes one event, and a JSON object on its input")
	if len(args) == 1 {
		err = passHook(wire.HookEvent(args[0]), stdin, stdout, dialGuest)
	}
	if err != nil {
		printError(stderr, err)
		return 1
	}
	return 0
}

// passHook takes a hook's input to the supervisor, and writes the hook's output.
func passHook(event wire.HookEvent, input io.Reader, output io.Writer, dial func() (*wire.Conn, error)) error {
	var in hookInput
	if err := json.NewDecoder(io.LimitReader(input, mostHookInput)).Decode(&in); err != nil {
		return fmt.Errorf("a hook's input must be a JSON object of at most %d MiB: %w", mostHookInput>>20, err)
	}
	switch event {
	case wire.HookPrompt:
		dropTold(in.Prompt)
	case wire.HookResult:
		var err error
		if in.Prompt, err = handOver(in.Event, output); err != nil || in.Prompt == "" {
			return err
		}
	}
	conn, err := dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.Begin(wire.OpHook, in.hook(event)) // a call that is refused early has the reason waiting below
	_, err = conn.Output(output, io.Discard, nil)
	return err
}

func (in hookInput) hook(event wire.HookEvent) wire.Hook {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(in.Input, &fields) // what is no object is shown whole
	first := func(names ...string) (text string) {
		for _, name := range names {
			var words []string
			if json.Unmarshal(fields[name], &text) != nil && json.Unmarshal(fields[name], &words) == nil {
				text = store.Words(words).String()
			}
			if text != "" {
				break
			}
		}
		return text
	}
	subject, reason := string(in.Input), first("reason")
	// To another tool, a description may be what it is to save.
	if known := first("command", "cmd", "file_path", "filePath", "url", "query", "pattern", "path"); known != "" {
		subject, reason = known, first("reason", "description", "justification", "instruction")
	}
	return wire.Hook{
		Event: event, Session: cut(in.Session), Tool: cut(in.Tool), Call: cut(in.Call), Subject: cut(subject), Reason: cut(reason),
		Prompt: cut(in.Prompt), Message: cut(cmp.Or(in.Message, in.Response)),
	}
}

// cut keeps a hook's words well within what one call may hold.
func cut(text string) store.Text {
	const most = 16 << 10
	if len(text) <= most {
		return store.Text(text)
	}
	return store.Text(strings.ToValidUTF8(text[:most], "") + "…")
}
