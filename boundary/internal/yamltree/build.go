package yamltree

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// A builder turns the parser's tree into nodes, and holds those with an anchor.
// An alias shares its anchor's node, so nothing is expanded.
type builder map[*yaml.Node]*Node

func (b builder) build(from *yaml.Node, depth int) (*Node, error) {
	n := &Node{Position: Position{from.Line, from.Column}, Kind: Scalar, Text: from.Value, nodes: 1, bytes: len(from.Value)}
	switch {
	case depth > maxDepth:
		return nil, tooDeep(n.Position)
	case from.Style&yaml.TaggedStyle != 0:
		return nil, &Error{n.Position, from.Tag + " is read as a YAML tag, and tags are not supported", quoteHint}
	case from.Kind == yaml.AliasNode && b[from.Alias] == nil:
		return nil, &Error{n.Position, fmt.Sprintf("the alias *%s is inside its own anchor", from.Value), "write the value out"}
	case from.Kind == yaml.AliasNode:
		return b[from.Alias], nil
	case from.Kind == yaml.SequenceNode:
		n.Kind = List
	case from.Kind == yaml.MappingNode:
		n.Kind = Mapping
	case from.Tag == "!!null":
		n.Kind, n.Text = Null, ""
	}
	for i, inner := range from.Content {
		child, err := b.build(inner, depth+1)
		if err != nil {
			return nil, err
		}
		if n.Kind == Mapping && i%2 == 0 {
			n.Keys = append(n.Keys, child)
		} else {
			n.Items = append(n.Items, child)
		}
		if n.nodes, n.bytes = n.nodes+child.nodes, n.bytes+child.bytes; n.nodes > maxNodes || n.bytes > maxBytes {
			message := fmt.Sprintf("with aliases expanded, there are more than %d values or %d MiB of text", maxNodes, maxBytes>>20)
			return nil, &Error{Position{inner.Line, inner.Column}, message, "this limit is fixed: use fewer aliases, or cover several rules with one pattern"}
		}
	}
	if from.Anchor != "" {
		b[from] = n
	}
	return n, checkKeys(n.Keys)
}

func checkKeys(keys []*Node) error {
	lines := make(map[string]int, len(keys))
	for _, key := range keys {
		if key.Kind != Scalar {
			return &Error{key.Position, "a key must be a plain name", quoteHint}
		}
		if line, twice := lines[key.Text]; twice {
			message := fmt.Sprintf("the key %q is given twice, here and on line %d", key.Text, line)
			return &Error{key.Position, message, "join the two, so that neither is lost"}
		}
		lines[key.Text] = key.Line
	}
	return nil
}

// Get returns the value of a mapping's key. It returns nil if there is none,
// and may be called on nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for i, k := range n.Keys {
			if k.Text == key {
				return n.Items[i]
			}
		}
	}
	return nil
}
