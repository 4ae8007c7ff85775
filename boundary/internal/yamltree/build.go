package yamltree

import (
	"fmt"

	"github.com/goccy/go-yaml/ast"
)

// A builder turns the parser's tree into nodes. An alias shares its anchor's
// node, so nothing is expanded.
type builder struct{ anchors map[string]*Node }

func (b builder) build(from ast.Node, depth int) (*Node, error) {
	if from == nil {
		return &Node{Position: Position{1, 1}, Kind: Null, nodes: 1}, nil
	}
	n := &Node{Position: positionOf(from.GetToken()), Kind: Scalar, nodes: 1}
	if depth > maxDepth {
		return nil, tooDeep(n.Position)
	}
	switch from := from.(type) {
	case *ast.AnchorNode:
		value, err := b.build(from.Value, depth+1)
		b.anchors[from.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if value := b.anchors[name]; value != nil {
			return value, nil
		}
		return nil, &Error{n.Position, fmt.Sprintf("*%s is read as a YAML alias, and there is no such anchor", name), quoteHint}
	case *ast.MappingKeyNode:
		return b.build(from.Value, depth+1)
	case *ast.MappingValueNode:
		return n, b.mapping(n, []*ast.MappingValueNode{from}, depth)
	case *ast.MappingNode:
		return n, b.mapping(n, from.Values, depth)
	case *ast.SequenceNode:
		n.Kind = List
		for _, item := range from.Values {
			if err := b.add(n, &n.Items, item, depth); err != nil {
				return nil, err
			}
		}
	case *ast.NullNode:
		n.Kind = Null
	case *ast.LiteralNode:
		n.Text = from.Value.Value
	case *ast.StringNode:
		n.Text = from.Value
	default:
		n.Text = from.GetToken().Value
	}
	n.bytes += len(n.Text)
	return n, nil
}

func (b builder) mapping(n *Node, pairs []*ast.MappingValueNode, depth int) error {
	n.Kind = Mapping
	lines := make(map[string]int, len(pairs))
	for i, pair := range pairs {
		if err := b.add(n, &n.Keys, pair.Key, depth); err != nil {
			return err
		}
		key := n.Keys[i]
		if key.Kind != Scalar {
			return &Error{key.Position, "a key must be a plain name", quoteHint}
		}
		if line, twice := lines[key.Text]; twice {
			message := fmt.Sprintf("the key %q is given twice, here and on line %d", key.Text, line)
			return &Error{key.Position, message, "join the two, so that neither is lost"}
		}
		lines[key.Text] = key.Line
		if err := b.add(n, &n.Items, pair.Value, depth); err != nil {
			return err
		}
		if i == 0 {
			n.Position = key.Position
		}
	}
	return nil
}

func (b builder) add(parent *Node, to *[]*Node, from ast.Node, depth int) error {
	child, err := b.build(from, depth+1)
	if err != nil {
		return err
	}
	*to = append(*to, child)
	parent.nodes += child.nodes
	parent.bytes += child.bytes
	if parent.nodes > maxNodes || parent.bytes > maxBytes {
		return tooMany(parent.Position)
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
