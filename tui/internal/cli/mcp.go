package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/words"
)

// mcpCommand only explains, as [app.requestCommand] does.
func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Inside a sandbox: serve the policy's tools to an MCP client",
		Long: `An agent starts this inside its sandbox, as an MCP server on standard input and
output. It offers the tools that the policy lists, and request and propose.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return runner.Invalid.Errorf("mcp is for a task to use inside its sandbox, and this is outside").
				WithHint("start the agent with `agentgate run`, and give it `agentgate mcp` as a server there")
		},
	}
}

// toolFacts is the preview of a tool request, with the lines of a change in colour.
func (a *app) toolFacts(t *store.Tool) []words.Fact {
	asked, about := words.Tool(t)
	for i, fact := range asked {
		switch {
		case t.Call != nil || fact.Label != "":
		case strings.HasPrefix(fact.Text, "+"):
			asked[i].Text = a.ink.paint(green, fact.Text)
		case strings.HasPrefix(fact.Text, "-"):
			asked[i].Text = a.ink.paint(red, fact.Text)
		}
	}
	return append(asked, about...)
}

func pastCall(ctx context.Context, journal store.Reader, c store.Called) (pastRequest, error) {
	input, err := store.ReadContent(ctx, journal, c.Input)
	if errors.Is(err, store.ErrNotFound) { // a copy of the journal may lack large content
		err = nil
	}
	return pastRequest{kind: store.KindTool, subject: store.Words{string(c.Name), string(input)}}, err
}

func (r pastRequest) judgedAsTool(p *policy.Policy) policy.Ruling {
	name, text, _ := strings.Cut(strings.Join(r.subject, " "), " ")
	arguments, _ := policy.ParseArguments([]byte(text)) // a denial keeps only the start of long ones
	ruling, _ := p.Tool(name, arguments, nil)
	return ruling
}
