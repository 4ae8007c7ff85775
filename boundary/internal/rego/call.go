package rego

import (
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A Call is a request to call a tool.
type Call struct {
	// Tool is without its server's name.
	Server, Tool string
	// Arguments holds only what JSON decodes to.
	Arguments map[string]any

	once sync.Once
	term *ast.Term
}

func (c *Call) items() [][2]*ast.Term {
	c.once.Do(func() { c.term = ast.NewTerm(ast.MustInterfaceToValue(c.Arguments)) })
	return [][2]*ast.Term{text("server", c.Server), text("tool", c.Tool), item("arguments", c.term)}
}
