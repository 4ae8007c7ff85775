package tool

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgate/boundary/risk"
)

// A scrubber makes a server's words fit for the task.
type scrubber struct {
	mask    func(string) string
	cleared int
}

// text clears before it masks, as a hidden character could hide a secret too.
func (s *scrubber) text(text string) string {
	text, removed := risk.Clear(text)
	s.cleared += removed
	return s.mask(text)
}

func (s *scrubber) tree(value any) any { return rewrite(value, s.text) }

// rewrite returns a copy of a JSON value, with every string and key edited.
func rewrite(value any, edit func(string) string) any {
	switch value := value.(type) {
	case string:
		return edit(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = rewrite(item, edit)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(value))
		for _, key := range sortedKeys(value) {
			edited := edit(key)
			for hasKey(object, edited) { // two secrets have one mask
				edited += fmt.Sprintf(" (%d)", len(object))
			}
			object[edited] = rewrite(value[key], edit)
		}
		return object
	}
	return value
}

func hasKey(object map[string]any, key string) bool {
	_, ok := object[key]
	return ok
}

// content scrubs one item of a result. Binary data is never altered: it passes
// whole, or not at all.
func (s *scrubber) content(value any) any {
	item, _ := value.(map[string]any)
	holder, key := item, "data"
	if resource, ok := item["resource"].(map[string]any); ok {
		holder, key = resource, "blob"
	}
	encoded, binary := holder[key].(string)
	if !binary {
		return s.tree(item)
	}
	if data, err := base64.StdEncoding.DecodeString(encoded); err != nil || s.mask(string(data)) != string(data) {
		return map[string]any{"type": "text", "text": "agentgate: binary content is withheld here, as it holds something that would be masked"}
	}
	delete(holder, key)
	item = s.tree(item).(map[string]any)
	if holder = item; key == "blob" {
		holder = item["resource"].(map[string]any)
	}
	holder[key] = encoded
	return item
}

func (g *Gateway) scrubText(text string) string { return (&scrubber{mask: g.host.Mask}).text(text) }

// scrubResult keeps of a result what a model is meant to read.
func (g *Gateway) scrubResult(answer *mcp.CallToolResult) (*mcp.CallToolResult, Result) {
	if answer.NeedsInput() {
		return nil, Result{Err: errors.New("the server wants input from the model or the user, which agentgate does not pass on")}
	}
	tree, err := decodeTree(&mcp.CallToolResult{Content: answer.Content, StructuredContent: answer.StructuredContent, IsError: answer.IsError})
	if err != nil {
		return nil, Result{Err: fmt.Errorf("the server's result cannot be read: %w", err)}
	}
	s := scrubber{mask: g.host.Mask}
	items, _ := tree["content"].([]any)
	content := make([]any, len(items))
	for i, item := range items {
		content[i] = s.content(item)
	}
	delete(tree, "content")
	tree = s.tree(tree).(map[string]any)
	tree["content"] = content

	scrubbed := new(mcp.CallToolResult)
	output, err := encode(tree, "")
	if err == nil {
		err = scrubbed.UnmarshalJSON(output)
	}
	if err != nil {
		return nil, Result{Err: fmt.Errorf("the server's result cannot be read: %w", err)}
	}
	return scrubbed, Result{Output: output, Failed: answer.IsError, Cleared: s.cleared}
}

// encode gives JSON with sorted keys, and no escapes for HTML's sake.
func encode(value any, indent string) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}

// cut shortens text to about so many bytes, with a mark.
func cut(text string, most int) string {
	for i := range text {
		if i >= most {
			return text[:i] + "…"
		}
	}
	return text
}
