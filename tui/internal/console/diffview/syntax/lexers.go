package syntax

import (
	"archive/zip"
	_ "embed"
	"encoding/json"
	"encoding/xml"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

//go:generate go run ./pack

// archive holds chroma's lexers, under the licence in lexers.LICENSE.
//
//go:embed lexers.zip
var archive string

// registry knows every lexer by name, and unpacks the rules of one when it is
// first used. The archive is part of the program, so it cannot fail to open.
var registry = sync.OnceValue(func() *chroma.LexerRegistry {
	files := must(zip.NewReader(strings.NewReader(archive), int64(len(archive))))
	var index map[string]*chroma.Config
	if err := json.Unmarshal(must(fs.ReadFile(files, "index.json")), &index); err != nil {
		panic(err)
	}
	all := chroma.NewLexerRegistry()
	for _, name := range slices.Sorted(maps.Keys(index)) {
		all.Register(chroma.MustNewLexer(index[name], func() chroma.Rules {
			return unpack(must(fs.ReadFile(files, name)))
		}))
	}
	return all
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unpack(definition []byte) chroma.Rules {
	var lexer struct {
		Rules chroma.Rules `xml:"rules"`
	}
	if err := xml.Unmarshal(definition, &lexer); err != nil {
		panic(err)
	}
	// With a token from every rule, a lexer that goes round in circles still
	// returns to its caller, who can give up.
	for _, rules := range lexer.Rules {
		for i := range rules {
			if rules[i].Type == nil {
				rules[i].Type = chroma.Text
			}
		}
	}
	return lexer.Rules
}

// A Language colours one kind of file. It is safe for concurrent use. The zero
// value colours nothing.
type Language struct{ lexer chroma.Lexer }

// Detect picks a language by a file's name or, failing that, by the
// interpreter on its first line.
func Detect(name, firstLine string) Language {
	const longest = 255
	name = path.Base(name)
	switch {
	case len(name) > longest || name == "go.mod": // not the modelling languages that claim *.mod
		return Language{}
	case path.Ext(name) == ".svelte":
		name = "svelte.html"
	}
	if lexer := match(name); lexer != nil {
		return Language{lexer}
	}
	command, ok := strings.CutPrefix(firstLine, "#!")
	if !ok || len(command) > longest {
		return Language{}
	}
	for word := range strings.FieldsSeq(command) {
		switch program := strings.TrimRight(path.Base(word), "0123456789."); {
		case program == "node":
			return Language{registry().Get("javascript")}
		case program != "env" && !strings.HasPrefix(word, "-"):
			return Language{registry().Get(program)}
		}
	}
	return Language{}
}

// match is the registry's Match, over only the lexers that stand a chance. Over all
// of them it tries some ten thousand patterns.
func match(name string) chroma.Lexer {
	possible := func(glob string) bool {
		literal := strings.TrimLeft(glob, "*")
		if i := strings.IndexAny(literal, `*?[\`); i >= 0 {
			literal = literal[:i]
		}
		return strings.Contains(name, literal)
	}
	var few chroma.LexerRegistry
	for _, lexer := range registry().Lexers {
		if c := lexer.Config(); slices.ContainsFunc(c.Filenames, possible) || slices.ContainsFunc(c.AliasFilenames, possible) {
			few.Lexers = append(few.Lexers, lexer)
		}
	}
	return few.Match(name)
}
