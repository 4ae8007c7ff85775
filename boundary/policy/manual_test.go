package policy_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"agentgate/boundary/policy"
	"agentgate/policies"
)

var validator = sync.OnceValue(func() *jsonschema.Schema {
	c := jsonschema.NewCompiler()
	return must(must(c, c.AddResource("urn:policy", must(jsonschema.UnmarshalJSON(strings.NewReader(policies.Schema))))).Compile("urn:policy"))
})

// holds checks that a policy fits the schema, draws no warning and passes its tests.
func holds(t *testing.T, text string, p *policy.Policy) {
	t.Helper()
	var value any
	equal(t, yaml.Unmarshal([]byte(text), &value), nil)
	if err := validator().Validate(value); err != nil {
		t.Errorf("%s\n%v", text, err)
	}
	for _, warning := range p.Lint() {
		t.Errorf("%s\n%v", text, warning)
	}
	for _, r := range must(p.Test()) {
		if !r.Passed() {
			t.Errorf("%s %s: got %s by %s", r.Kind, r.Subject, r.Got.Verdict, r.Got.Rule)
		}
	}
}

func TestTheManualsExamplesHold(t *testing.T) {
	var manual string
	for _, page := range []string{"policy", "gateways", "backends", "reference/policy", "reference/network", "reference/children"} {
		manual += string(must(os.ReadFile("../../docs/" + page + ".md")))
	}
	blocks := func(language string) (texts []string) {
		for _, rest := range strings.Split(manual, "```"+language+"\n")[1:] {
			text, _, _ := strings.Cut(rest, "```")
			texts = append(texts, text)
		}
		return texts
	}
	examples := blocks("yaml")
	equal(t, len(examples) > 5, true)
	for _, text := range examples {
		s := source(text)
		s.Files = map[string]string{"rules.rego": blocks("rego")[0], "seccomp.json": `{"defaultAction": "SCMP_ACT_ERRNO"}`}
		holds(t, text, must(policy.Compile(s, policy.Options{})))
	}
}

func TestPresetsFitTheSchema(t *testing.T) {
	holds(t, policies.Roles, compile(policies.Roles))
	for _, name := range policies.Presets() {
		text, _ := policies.Preset(name)
		holds(t, text, compile(text))
	}
}

// A schema is as much of JSON Schema as the walk below needs.
type schema struct {
	Ref                     string `json:"$ref"`
	Properties, Definitions map[string]*schema
	AdditionalProperties    json.RawMessage
	Items                   *schema
	AnyOf                   []*schema
	Enum                    []json.RawMessage
}

// TestSchemaHasTheKeysAndWordsThatCompile puts a wrong key or word in each
// place of the schema, and compares the choices that the error offers.
func TestSchemaHasTheKeysAndWordsThatCompile(t *testing.T) {
	var root schema
	equal(t, json.Unmarshal([]byte(policies.Schema), &root), nil)
	places := 0
	compare := func(text string, want []string) {
		_, err := policy.Compile(source(text), policy.Options{})
		e, _ := errors.AsType[*policy.Error](err)
		_, list, _ := strings.Cut(e.Hint, "choose from ")
		if got := strings.Split(list, ", "); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: the schema has %q, and the error is %v (%s)", text, want, e, e.Hint)
		}
		places++
	}
	var walk func(s *schema, around string)
	walk = func(s *schema, around string) {
		in := func(text string) string { return strings.Replace(around, "@", text, 1) }
		if s.Ref != "" {
			s = root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
		}
		if s.Properties != nil {
			compare(in("{zzzzzz: 1}"), slices.Collect(maps.Keys(s.Properties)))
		}
		if s.Enum != nil && around != "{version: @}" {
			var words []string
			for _, word := range s.Enum {
				words = append(words, strings.Trim(string(word), `"`))
			}
			compare(in("zzzzzz"), words)
		}
		for key, inner := range s.Properties {
			walk(inner, in("{"+key+": @}"))
		}
		for _, inner := range s.AnyOf {
			walk(inner, around)
		}
		if s.Items != nil {
			walk(s.Items, in("[@]"))
		}
		if named := new(schema); json.Unmarshal(s.AdditionalProperties, named) == nil {
			walk(named, in("{name: @}"))
		}
	}
	walk(&root, "@")
	equal(t, places > 40, true)
}
