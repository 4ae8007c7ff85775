// Package settings reads and writes the settings files of other programs: TOML,
// and JSON with or without comments. Their shape is not known, so their values are untyped.
package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/textfile"
)

// A Value is a string, a list of values, a [Table], or some other scalar.
type Value = any

// A Table is an object.
type Table = map[string]Value

// largest leaves room for the history that Claude Code keeps beside its servers.
const largest = 64 << 20

func isTOML(name string) bool { return strings.HasSuffix(name, ".toml") }

// Read parses a file, as its name suggests. An error quotes nothing of it.
func Read(name string) (Table, error) {
	data, err := hostfile.Read(name, largest)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return nil, err
	}
	return parse(name, data)
}

func parse(name string, data []byte) (Table, error) {
	table := Table{}
	if isTOML(name) {
		err := toml.Unmarshal(data, &table)
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			return nil, fmt.Errorf("line %d is not valid TOML", line)
		} else if err != nil {
			return nil, errors.New("it is not valid TOML")
		}
		return table, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(uncomment(data)))
	decoder.UseNumber()
	err := decoder.Decode(&table)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not valid JSON", 1+bytes.Count(data[:min(int(bad.Offset), len(data))], []byte("\n")))
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.New("it is not a whole JSON object")
	}
	return table, nil
}

// uncomment blanks comments, and commas that end a list or an object.
func uncomment(data []byte) []byte {
	data = bytes.Clone(data)
	comma := -1
	for i := 0; i < len(data); i++ {
		switch rest := data[i:]; {
		case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("/*")):
			end := map[byte]string{'/': "\n", '*': "*/"}[rest[1]]
			inside, _, _ := bytes.Cut(rest[2:], []byte(end))
			length := min(2+len(inside)+len(end), len(rest))
			copy(rest, bytes.Repeat([]byte(" "), length))
			i += length - 1
		case rest[0] == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			comma = -1
		case rest[0] == ',':
			comma = i
		case rest[0] > ' ':
			if comma >= 0 && (rest[0] == '}' || rest[0] == ']') {
				data[comma] = ' '
			}
			comma = -1
		}
	}
	return data
}

// Encode writes a table for a file of that name.
func Encode(name string, table Table) ([]byte, error) {
	if isTOML(name) {
		return toml.Marshal(table)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(table)
	return text.Bytes(), err
}

// Merge lays one text of a file of that name over another, table by table.
func Merge(name string, under, over []byte) ([]byte, error) {
	lower, err := parse(name, under)
	if err != nil {
		return nil, err
	}
	upper, err := parse(name, over)
	if err != nil {
		return nil, err
	}
	return Encode(name, merged(lower, upper))
}

func merged(under, over Table) Table {
	all := Table{}
	maps.Copy(all, under)
	for key, value := range over {
		if table, ok := value.(Table); ok {
			value = merged(At[Table](under, key), table)
		}
		all[key] = value
	}
	return all
}

// At returns what lies at a path of keys, or the zero T if that is no T.
func At[T any](table Table, keys ...string) T {
	var at Value = table
	for _, key := range keys {
		inside, _ := at.(Table)
		at = inside[key]
	}
	found, _ := at.(T)
	return found
}

// Expand fills in variables as the agents do: ${NAME}, ${NAME:-fallback},
// {env:NAME}, and $NAME if that is set.
func Expand(text string, getenv func(string) string) string {
	reference := regexp.MustCompile(`\$\{(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}|\$(\w+)`)
	return reference.ReplaceAllStringFunc(text, func(whole string) string {
		parts := reference.FindStringSubmatch(whole)
		if value := getenv(parts[1] + parts[3] + parts[4]); value != "" {
			return value
		} else if parts[4] != "" {
			return whole
		}
		return parts[2]
	})
}
