package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentgate/boundary/textfile"
)

// markdown reads the policy in a Markdown file. The file has other uses, so
// one that is not good text is an error only if it may hold a policy.
func (f folder) markdown(name string) (Source, error) {
	full := filepath.Join(f.path, name)
	data, err := f.read(name, maxMarkdown)
	if err != nil {
		if f.confined && !errors.Is(err, fs.ErrNotExist) && !mayHoldBlock(full) {
			return Source{}, nil
		}
		return Source{}, err
	}
	text, err := textfile.Decode(data)
	if e, ok := errors.AsType[*textfile.Error](err); ok {
		if !hasFence(data) {
			return Source{}, nil
		}
		return Source{}, &Error{full, e.Line, e.Column, e.Message, "save the file as UTF-8"}
	}
	return block(full, string(text))
}

// mayHoldBlock looks at a file that cannot serve as a policy, such as a link to
// instructions that several projects share. Only the answer leaves it.
func mayHoldBlock(file string) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, err := folder{path: filepath.Dir(file)}.read(filepath.Base(file), maxMarkdown)
	return err != nil || hasFence(data)
}

// hasFence looks for a policy's fence in text of any encoding.
func hasFence(data []byte) bool {
	s, err := block("?", string(bytes.ReplaceAll(bytes.ReplaceAll(data, []byte{0}, nil), []byte("\r"), []byte("\n"))))
	return err != nil || !s.IsZero()
}

// block returns the one fenced block whose info string has the word agentgate.
// A block that is quoted inside another is an example, and does not count.
func block(file, text string) (Source, error) {
	var s Source
	var open string // the fence of the block that the line is in
	ours, number := false, 0
	for line := range strings.Lines(text) {
		number++
		body := strings.TrimLeft(line, " \t")
		fence, info := cutFence(body)
		switch {
		case open == "" && fence != "":
			open, ours = fence, namesPolicy(info)
			if ours && !s.IsZero() {
				message := fmt.Sprintf("this policy competes with the block on line %d", s.Line)
				return Source{}, &Error{file, number, 1, message, "a project has one policy: join the two blocks"}
			} else if ours {
				s = Source{Name: file, Line: number, Indent: len(line) - len(body)}
			}
		case open != "" && strings.HasPrefix(fence, open) && info == "":
			open, ours = "", false
		case open != "" && !ours && strings.HasPrefix(fence, open) && namesPolicy(info):
			// Its closing fence would end the outer block, so it is not being quoted.
			message := "this policy is inside another block, which is not closed"
			return Source{}, &Error{file, number, 1, message, "close that block, or give it a longer fence if it only quotes this one"}
		case ours:
			s.Text = append(s.Text, line[min(s.Indent, len(line)-len(body)):]...)
		}
	}
	if ours {
		return Source{}, &Error{file, s.Line, s.Indent + 1, "the policy's block is not closed", "end it with a line of " + open}
	}
	return s, nil
}

func namesPolicy(info string) bool {
	words := strings.Fields(strings.ToLower(info))
	if len(words) > 1 && (words[0] == "yaml" || words[0] == "yml") {
		words = words[1:]
	}
	return len(words) > 0 && words[0] == "agentgate"
}

func cutFence(line string) (fence, info string) {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	info = strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return "", "" // code within a line
	}
	return line[:len(line)-len(info)], strings.TrimSpace(info)
}
