package tool

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgate/boundary/policy"
)

const (
	// longestName is the most that the models' APIs take.
	longestName = 64
	mostPages   = 10_000
)

// A listed tool is one as its server describes it now.
type listed struct {
	// ownName is the server's name for it.
	ownName string
	// offer is all that the task is told of it, and definition the same in JSON.
	offer      *mcp.Tool
	definition Definition
	schema     schema
	// unfit says why it cannot be offered.
	unfit error
}

// A catalogue holds a server's tools by the names that they are offered under.
type catalogue map[string]*listed

// readCatalogue reads every page of a server's list.
func (g *Gateway) readCatalogue(ctx context.Context, server string, session *mcp.ClientSession) (catalogue, error) {
	tools, size := catalogue{}, 0
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen) < mostPages; {
		seen[cursor] = true
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, t := range page.Tools {
			name := cut(policy.ToolName(server, t.Name), 2*longestName)
			entry := g.describe(name, t)
			if other := tools[name]; other != nil && (other.ownName != entry.ownName || other.definition != entry.definition) {
				entry.unfit = errors.New("the server has two tools of that name")
			}
			if tools[name], size = entry, size+len(name)+len(entry.definition.Text); size > g.limit {
				return nil, fmt.Errorf("its list of tools is too long: %w", tooLong{limit: g.limit})
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, errors.New("the pages of its list of tools have no end")
}

// describe leaves out icons and _meta, which point a client at things to fetch.
func (g *Gateway) describe(name string, t *mcp.Tool) *listed {
	entry := &listed{ownName: t.Name, offer: new(mcp.Tool)}
	tree, err := decodeTree(&mcp.Tool{
		Name: t.Name, Title: t.Title, Description: t.Description,
		InputSchema: t.InputSchema, OutputSchema: t.OutputSchema, Annotations: t.Annotations,
	})
	var unmasked, definition []byte
	if err == nil {
		unmasked, err = encode((&scrubber{mask: func(text string) string { return text }}).tree(tree), "")
	}
	if err == nil {
		definition, err = encode((&scrubber{mask: g.host.Mask}).tree(tree), "  ")
	}
	if err == nil {
		err = json.Unmarshal(definition, entry.offer)
	}
	if err == nil {
		entry.schema, err = compileSchema(t.InputSchema)
	}
	if err == nil && (t.Name == "" || len(name) > longestName) {
		err = fmt.Errorf("a name must have from 1 to %d characters, with the server's", longestName)
	}
	entry.offer.Name, entry.unfit = name, err
	entry.definition = Definition{string(definition), fmt.Sprintf("%x", sha256.Sum256(unmasked))}
	if err == nil {
		entry.unfit = offerable(entry.offer)
	}
	return entry
}

// offerable tries a tool on a spare server, as the SDK's only way to refuse one is to panic.
func offerable(t *mcp.Tool) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	mcp.NewServer(&mcp.Implementation{}, nil).AddTool(t, nil)
	return nil
}

func (c catalogue) definitions() Definitions {
	definitions := Definitions{}
	for name, t := range c {
		if t.unfit == nil {
			definitions[name] = t.definition
		}
	}
	return definitions
}
