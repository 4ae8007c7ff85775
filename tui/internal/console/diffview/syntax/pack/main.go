// Pack writes the archive of lexers that package syntax embeds, from the
// version of chroma that go.mod names.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

func main() {
	if err := write("lexers.zip"); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func write(path string) error {
	files, err := gather()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.Create(name)
		if err != nil {
			return err
		}
		if _, err := w.Write(files[name]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}

// gather returns the archive's files: one of XML for each lexer, index.json
// with the configuration of each, and chroma's licence.
func gather() (map[string][]byte, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/alecthomas/chroma/v2").Output()
	if err != nil {
		return nil, fmt.Errorf("finding chroma's source: %w", err)
	}
	module := strings.TrimSpace(string(out))
	paths, err := filepath.Glob(filepath.Join(module, "lexers", "embedded", "*.xml"))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, path := range paths {
		if files[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"go", "markdown", "rst"} {
		if files[name+".xml"], err = serialise(lexers.Get(name)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}

	index := map[string]chroma.Config{}
	for name, data := range files {
		lexer, err := chroma.Unmarshal(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		config := *lexer.Config()
		config.Analyse, config.MimeTypes = nil, nil
		index[name] = config
	}
	if files["index.json"], err = json.Marshal(index); err != nil {
		return nil, err
	}
	files["COPYING"], err = os.ReadFile(filepath.Join(module, "COPYING"))
	return files, err
}

// serialise returns the XML for a lexer that chroma defines in Go. Unlike
// [chroma.Marshal], it gives the same bytes every time.
func serialise(lexer chroma.Lexer) ([]byte, error) {
	plain, ok := lexer.(*chroma.RegexLexer)
	if !ok { // Markdown's lies inside one that handles front matter
		plain = reflect.ValueOf(lexer).Elem().FieldByName("Lexer").Interface().(*chroma.RegexLexer)
	}
	rules, err := plain.Rules()
	if err != nil {
		return nil, err
	}
	type state struct {
		Name  string        `xml:"name,attr"`
		Rules []chroma.Rule `xml:"rule"`
	}
	document := struct {
		XMLName xml.Name      `xml:"lexer"`
		Config  chroma.Config `xml:"config"`
		States  []state       `xml:"rules>state"`
	}{Config: *plain.Config()}
	rules = rules.Clone()
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		for i, rule := range rules[name] {
			// The rules that call Go code look inside a raw string or a code block.
			if _, err := xml.Marshal(rule); err != nil {
				rules[name][i].Type = chroma.LiteralString
			}
		}
		document.States = append(document.States, state{name, rules[name]})
	}
	return xml.Marshal(document)
}
