package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A schema checks a tool's arguments.
type schema struct{ *jsonschema.Resolved }

// compileSchema fetches nothing. It refuses a schema that the validator would
// follow without end, since that would take the whole process with it.
func compileSchema(input any) (schema, error) {
	root, err := decodeTree(input)
	if err != nil || root["type"] != "object" {
		return schema{}, errors.New(`its schema is not of type "object"`)
	}
	if version, _ := root["$schema"].(string); strings.Contains(version, "/draft-0") {
		root["$schema"] = "http://json-schema.org/draft-07/schema#"
	} else {
		delete(root, "$schema")
	}
	delete(root, "$id")
	if err := (&schemaWalk{root: root}).all(root); err != nil {
		return schema{}, err
	}
	var parsed jsonschema.Schema
	data, err := json.Marshal(root)
	if err == nil {
		err = json.Unmarshal(data, &parsed)
	}
	var resolved *jsonschema.Resolved
	if err == nil {
		resolved, err = parsed.Resolve(nil)
	}
	if err != nil {
		return schema{}, fmt.Errorf("its schema cannot be read: %s", cut(err.Error(), 300))
	}
	return schema{resolved}, nil
}

// check words its error from the masked arguments, as the validator quotes them.
func (s schema) check(call Call) error {
	const unfit = "the arguments do not fit the tool's schema"
	if s.validate(call.Input) == nil {
		return nil
	}
	err := s.validate(call.Masked)
	if err == nil {
		return errors.New(unfit)
	}
	text := strings.TrimPrefix(err.Error(), "validating root: ")
	if len(text) > 1000 { // the value is in the middle
		text = cut(text, 400) + strings.ToValidUTF8(text[len(text)-400:], "")
	}
	return errors.New(unfit + ": " + text)
}

func (s schema) validate(input []byte) error {
	var value any
	if err := json.Unmarshal(input, &value); err != nil {
		return err
	}
	return s.Validate(value)
}

// A schemaWalk makes a schema fit for the validator, in place.
type schemaWalk struct {
	root  map[string]any
	steps int
}

const (
	// inPlace are the keywords whose schemas apply to the same value as their
	// parent, and below those that apply to a part of it, or only by reference.
	inPlace = "allOf anyOf oneOf not if then else dependentSchemas dependencies"
	below   = "properties patternProperties $defs definitions items prefixItems additionalItems additionalProperties " +
		"contains propertyNames unevaluatedItems unevaluatedProperties contentSchema"
	byName = "properties patternProperties $defs definitions dependentSchemas dependencies"
)

func subschemas(node map[string]any, keywords string) (found []map[string]any) {
	for keyword := range strings.FieldsSeq(keywords) {
		values, isList := node[keyword].([]any)
		if named, ok := node[keyword].(map[string]any); ok && slices.Contains(strings.Fields(byName), keyword) {
			values = slices.Collect(maps.Values(named))
		} else if !isList {
			values = []any{node[keyword]}
		}
		for _, value := range values {
			if inner, ok := value.(map[string]any); ok {
				found = append(found, inner)
			}
		}
	}
	return found
}

func (w *schemaWalk) all(node map[string]any) error {
	for key := range node {
		// The validator's decoder would take such a key for the keyword, unseen by this walk.
		for keyword := range strings.FieldsSeq(inPlace + " " + below + " $ref $dynamicRef $id") {
			if key != keyword && strings.EqualFold(key, keyword) {
				delete(node, key)
			}
		}
	}
	if hasKey(node, "$dynamicRef") {
		return errors.New("its schema has a $dynamicRef, which agentgate does not follow")
	}
	delete(node, "$id")
	// A pattern that only JavaScript can read is left for the server to check.
	if pattern, ok := node["pattern"].(string); ok {
		if _, err := regexp.Compile(pattern); err != nil {
			delete(node, "pattern")
		}
	}
	for _, inner := range subschemas(node, inPlace+" "+below) {
		if err := w.all(inner); err != nil {
			return err
		}
	}
	return w.follow(node, 0)
}

// follow goes through all that applies to the same value as node.
func (w *schemaWalk) follow(node map[string]any, depth int) error {
	const deepest, mostSteps = 64, 30_000
	if w.steps++; depth > deepest || w.steps > mostSteps {
		return errors.New("its schema refers to itself without end, or is too large")
	}
	next := subschemas(node, inPlace)
	if ref, ok := node["$ref"].(string); ok {
		target, err := w.resolve(ref)
		if err != nil {
			return err
		}
		next = append(next, target)
	}
	for _, inner := range next {
		if err := w.follow(inner, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (w *schemaWalk) resolve(ref string) (map[string]any, error) {
	unusable := fmt.Errorf("its schema refers to %q, which is not a path within it", cut(ref, 100))
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil, unusable
	}
	var at any = w.root
	for _, step := range steps[1:] {
		switch node := at.(type) {
		case map[string]any:
			at = node[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node) {
				at = node[i]
				continue
			}
			return nil, unusable
		default:
			return nil, unusable
		}
	}
	target, isObject := at.(map[string]any)
	if _, isBool := at.(bool); !isObject && !isBool {
		return nil, unusable
	}
	return target, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
