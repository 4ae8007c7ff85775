// Package yamltree reads one YAML document into a small tree whose nodes know
// their line and column. Scalars keep their text as written, so that 1.10 and
// "no" mean what the reader of a key says, and limits bound the work that a
// hostile file can cause.
package yamltree

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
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

const quoteHint = `put a value in quotes if it starts with *, !, &, { or [, or holds ": "`

// Parse reads text, which is clean UTF-8. Its errors are of type [*Error].
func Parse(text string) (*Node, error) {
	// The library turns away a directive for the version that it reads.
	if rest, ok := strings.CutPrefix(text, "%YAML 1.2"); ok {
		text = "%YAML 1.1" + rest
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // a last block of text reads the same with or without one
	}
	documents, err := parse(text)
	switch {
	case err != nil:
		return nil, locate(text, err)
	case len(documents) == 0:
		return &Node{Position: Position{1, 1}, Kind: Null}, nil
	case len(documents) > 1:
		at := Position{documents[1].Line, documents[1].Column}
		return nil, &Error{at, "a second YAML document starts here", "remove the --- line and join the two"}
	}
	return builder{}.build(documents[0], 0)
}

// parse returns the first two documents that are not empty.
func parse(text string) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); len(documents) < 2; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			documents = append(documents, root)
		}
	}
	return documents, nil
}

func tooDeep(at Position) *Error {
	return &Error{at, fmt.Sprintf("values are nested more than %d deep", maxDepth), "this limit is fixed, and no key needs that much; look for a bracket that is not closed"}
}
