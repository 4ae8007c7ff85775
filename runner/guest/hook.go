package guest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// hookInput is what Claude Code, Codex and Gemini CLI all give a hook.
type hookInput struct {
	Session store.Text      `json:"session_id"`
	Tool    store.Text      `json:"tool_name"`
	Input   json.RawMessage `json:"tool_input"`
	// Gemini CLI has its own name for the last message.
	Message  store.Text `json:"last_assistant_message"`
	Response store.Text `json:"prompt_response"`
}

// hook is `agentgate hook EVENT`. It exits 1 when it fails, as an agent takes 2 for a veto.
func hook(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	const mostInput = 64 << 20
	var in hookInput
	if len(args) != 1 {
		fmt.Fprintln(stderr, "agentgate: hook takes one event, and a JSON object on its input")
		return 1
	} else if err := json.NewDecoder(io.LimitReader(stdin, mostInput)).Decode(&in); err != nil {
		fmt.Fprintf(stderr, "agentgate: a hook's input must be a JSON object: %v\n", err)
		return 1
	}
	code, err := call(wire.OpHook, in.hook(wire.HookEvent(args[0])), stdout, stderr)
	if err != nil {
		printError(stderr, err)
		return 1
	}
	return code
}

func (in hookInput) hook(event wire.HookEvent) wire.Hook {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(in.Input, &fields) // what is no object is shown whole
	first := func(names ...string) (text store.Text) {
		for _, name := range names {
			var words []string
			if json.Unmarshal(fields[name], (*string)(&text)) != nil && json.Unmarshal(fields[name], &words) == nil {
				text = store.Text(store.Words(words).String())
			}
			if text != "" {
				break
			}
		}
		return text
	}
	return wire.Hook{
		Event: event, Session: cut(in.Session), Tool: cut(in.Tool), Message: cut(cmp.Or(in.Message, in.Response)),
		Subject: cut(cmp.Or(first("command", "cmd", "file_path", "filePath", "url", "query", "pattern", "path"), store.Text(in.Input))),
		Reason:  cut(first("reason", "description", "justification", "instruction")),
	}
}

// cut keeps a hook's words well within what one call may hold.
func cut(text store.Text) store.Text {
	const most = 16 << 10
	if len(text) <= most {
		return text
	}
	return store.Text(strings.ToValidUTF8(string(text[:most]), "") + "…")
}
