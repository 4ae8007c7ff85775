package tool

import (
	"encoding/json"
	"testing"
)

// A schema that is taken can be checked against, which a loop in it would prevent.
func FuzzSchema(f *testing.F) {
	f.Add(`{"type": "object", "properties": {"a": {"$ref": "#/$defs/b"}}, "$defs": {"b": {"anyOf": [{"items": {"$ref": "#"}}, {"pattern": "(?=x)"}]}}}`, `{"a": [{"a": 1}]}`)
	f.Add(`{"type": "object", "allOf": [{"$ref": "#/allOf/0"}]}`, `{}`)
	f.Add(`{"type": "object", "$schema": "/draft-07", "dependencies": {"a": {"not": {"required": ["b"]}}}}`, `{"a": 1, "b": 2}`)
	f.Fuzz(func(t *testing.T, definition, input string) {
		s, err := compileSchema(json.RawMessage(definition))
		if err != nil {
			return
		}
		if err := s.check(Call{Input: []byte(input), Masked: []byte(input)}); err != nil && len(err.Error()) > 1100 {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
	})
}
