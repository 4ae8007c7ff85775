package credential

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// largest bounds what is read from a source.
const largest = 1 << 20

// A value is what a source gave.
type value struct {
	// fields holds the whole under the empty name, if it is one text.
	fields map[string]string
	// secrets are masked whether or not the spec uses them.
	secrets []string
	// minted is nil for a value that is only kept somewhere.
	minted minted
	// headers are sent along with it.
	headers map[string]string
	// stale, if set, reports whether the source has a better value by now.
	stale func() bool
}

// A minted value is short-lived.
type minted interface {
	lease() Lease
	// good reports whether it will last for a request that starts now.
	good() bool
	// end stops keeping it alive, and reports whether its issuer has ended it.
	end(context.Context) (revoked bool, err error)
}

// textValue takes a text without the space around it. If it is a JSON object,
// its members are fields.
func textValue(text string) (*value, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, errors.New("it is empty")
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(text), &members) // most secrets are not JSON
	v := objectValue(members)
	v.fields[""] = text
	return v, nil
}

// objectValue takes an object's members as fields. A lone one is also the whole.
func objectValue(members map[string]json.RawMessage) *value {
	v := &value{fields: map[string]string{}}
	for name, member := range members {
		var text string
		if json.Unmarshal(member, &text) != nil {
			text = string(member)
		}
		if v.fields[name] = text; len(members) == 1 {
			v.fields[""] = text
		}
	}
	return v
}

// choose makes a field the whole, if one is named.
func (v *value) choose(field string) (err error) {
	if field != "" {
		v.fields[""], err = v.field(field)
	}
	return err
}

func (v *value) field(name string) (string, error) {
	if text := v.fields[name]; text != "" {
		return text, nil
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(v.fields)), func(name string) bool { return v.fields[name] == "" || name == "" })
	switch {
	case len(names) == 0 && name == "":
		return "", errors.New("it is empty")
	case len(names) == 0:
		return "", fmt.Errorf("it has no fields, so write {} in place of {%s}", name)
	case name == "":
		return "", fmt.Errorf("it has several fields (%s), so name one, as in {%s}", strings.Join(names, ", "), names[0])
	}
	return "", fmt.Errorf("it has no field %q, only %s", name, strings.Join(names, ", "))
}

// A Template is text in which {} stands for a credential's value, and {name}
// for one of its fields.
type Template string

// Refers reports whether it stands for any part of a value.
func (t Template) Refers() (refers bool) {
	_, _ = t.expand(func(string) (string, error) { refers = true; return "", nil })
	return refers
}

func (t Template) expand(field func(string) (string, error)) (string, error) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	var out strings.Builder
	for rest := string(t); ; {
		before, after, found := strings.Cut(rest, "{")
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		end := strings.TrimLeft(after, letters)
		if !strings.HasPrefix(end, "}") {
			out.WriteByte('{')
			rest = after
			continue
		}
		text, err := field(after[:len(after)-len(end)])
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		rest = end[1:]
	}
}
