// Package yamltree reads one YAML document into a small tree whose nodes know
// their line and column. Scalars keep their text as written, so that 1.10 and
// "no" mean what the reader of a key says, and limits bound the work that a
// hostile file can cause.
package yamltree

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The limits on a document. Aliases count as what they stand for.
const (
	maxDepth = 16
	maxNodes = 20_000
	maxBytes = 1 << 20
)

// A Kind is a node's shape, in the words of an error message.
type Kind string

// The kinds.
const (
	Null    Kind = "nothing"
	Scalar  Kind = "a single value"
	List    Kind = "a list"
	Mapping Kind = "keys with values"
)

// A Position counts from 1.
type Position struct{ Line, Column int }

// A Node is a value of the document.
type Node struct {
	Position
	Kind Kind
	Text string
	// Items are a list's items, or a mapping's values beside its Keys.
	Keys, Items []*Node

	nodes, bytes int
}

// An Error is a fault in a document.
type Error struct {
	Position
	Message, Hint string
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

const quoteHint = "put a value that starts with *, !, &, { or [, or that holds \": \", in quotes"

// Parse reads text, which is clean UTF-8. Its errors are of type [*Error].
func Parse(text string) (*Node, error) {
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // or the lexer drops a last tag
	}
	tokens := lexer.Tokenize(text)
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		e := &Error{Position{1, 1}, "this is not valid YAML", "indent with spaces, and " + quoteHint}
		if syntax, ok := errors.AsType[yaml.Error](err); ok {
			e.Position = positionOf(syntax.GetToken())
			e.Message += ": " + syntax.GetMessage()
		}
		return nil, e
	}
	b := builder{anchors: map[string]*Node{}}
	root := &Node{Position: Position{1, 1}, Kind: Null}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			if root, err = b.build(doc.Body, 0); err != nil {
				return nil, err
			}
		}
	}
	return root, nil
}

// checkTokens refuses what would make the parser slow, and a second document,
// whose rules might otherwise be dropped without a word.
func checkTokens(tokens token.Tokens) error {
	var brackets, dashes, values, line, directive int
	var begun, ended bool
	for _, t := range tokens {
		at := positionOf(t)
		if at.Line != line {
			line, dashes = at.Line, 0
		}
		switch t.Type {
		case token.CommentType, token.CollectEntryType, token.MappingValueType:
			continue
		case token.DocumentHeaderType, token.DocumentEndType:
			ended = begun
			continue
		case token.DirectiveType:
			directive = line
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		case token.TagType:
			return &Error{at, fmt.Sprintf("%s is a YAML tag, and tags are not supported", strings.TrimSpace(t.Value)), quoteHint}
		default:
			values++
		}
		switch {
		case ended:
			return &Error{at, "a second YAML document starts here", "remove the --- line and join the two"}
		case brackets+dashes > maxDepth:
			return tooDeep(at)
		case values > maxNodes:
			return tooMany(at)
		}
		begun = begun || line != directive
	}
	return nil
}

func tooDeep(at Position) error {
	return &Error{at, fmt.Sprintf("values are nested more than %d deep", maxDepth), "no key needs that much; look for a bracket that is not closed"}
}

func tooMany(at Position) error {
	return &Error{
		at, fmt.Sprintf("with aliases expanded, there are more than %d values or %d MiB of text", maxNodes, maxBytes>>20),
		"use fewer aliases, or cover several rules with one pattern",
	}
}

func positionOf(t *token.Token) Position {
	if t == nil || t.Position == nil {
		return Position{1, 1}
	}
	return Position{max(t.Position.Line, 1), max(t.Position.Column, 1)}
}
