//go:build linux

package guest

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// handOver is [passUntold], and returns what the model was handed.
func handOver(event string, output io.Writer) (string, error) {
	var sent bytes.Buffer
	if err := passUntold(event, io.MultiWriter(output, &sent)); err != nil || sent.Len() == 0 {
		return "", err
	}
	var reply struct {
		HookSpecificOutput struct{ AdditionalContext string }
	}
	err := json.Unmarshal(sent.Bytes(), &reply)
	return reply.HookSpecificOutput.AdditionalContext, err
}

// dropTold takes out of the untold file what a prompt has just told the model.
func dropTold(prompt string) {
	const lead = "agentgate: "
	for entry := range strings.SplitSeq("\n"+takeFile(wire.UntoldFile), "\n"+lead) {
		if entry = strings.TrimSpace(entry); !strings.Contains(prompt, entry) {
			_ = appendLine(wire.UntoldFile, store.Text(lead+entry)) // the notices have it
		}
	}
}
