package rego

import (
	"strconv"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Input is what the rules see of one request.
type Input struct {
	// Kind is "exec", "command", "write", "network", "tool", "task" or "message".
	Kind string
	// Program and Args are one part of a command, and Command all its parts.
	Program string
	Args    []string
	Command *Parts
	// Path is the file of a write, or the path of an HTTP request that is read.
	Path string
	// Host, Port and Method are a network request's.
	Host, Method string
	Port         int
	// Call is that of a tool.
	Call *Call
	// Message is one to another task.
	Message *Message
	// Verdict is that of the YAML rules.
	Verdict       string
	Roles, Phases []string
	Task          *Task
}

// A Message is text and its two tasks, as a rule names them.
type Message struct{ From, To, Text string }

// Parts is the arguments of each part of a command.
type Parts struct {
	List [][]string

	once sync.Once
	term *ast.Term
}

// A Task is the asker and its past. It is converted once, however many
// requests it makes, and must not change after the first.
type Task struct {
	ID, Name, Project string
	Command           []string
	History           []Event

	once          sync.Once
	task, history *ast.Term
}

// An Event is an earlier request.
type Event struct {
	Time                    time.Time
	Kind, Verdict, Decision string
	Subject                 []string
}

func (in Input) term() *ast.Term {
	request := [][2]*ast.Term{text("kind", in.Kind), text("verdict", in.Verdict)}
	if c := in.Command; c != nil {
		c.once.Do(func() { c.term = array(c.List, words) })
		request = append(request, text("program", in.Program), item("args", words(in.Args)), item("parts", c.term))
	} else if in.Host != "" {
		request = append(request, text("host", in.Host), item("port", ast.IntNumberTerm(in.Port)), text("method", in.Method), text("url_path", in.Path))
	} else if in.Call != nil {
		request = append(request, in.Call.items()...)
	} else if m := in.Message; m != nil {
		request = append(request, text("from", m.From), text("to", m.To), text("text", m.Text))
	} else {
		request = append(request, text("path", in.Path))
	}
	t := in.Task
	t.once.Do(func() {
		t.task = ast.ObjectTerm(text("id", t.ID), text("name", t.Name), text("project", t.Project), item("command", words(t.Command)))
		t.history = array(t.History, func(e Event) *ast.Term {
			return ast.ObjectTerm(item("time", instant(e.Time)), text("kind", e.Kind), item("subject", words(e.Subject)),
				text("verdict", e.Verdict), text("decision", e.Decision))
		})
	})
	return ast.ObjectTerm(item("request", ast.ObjectTerm(request...)), item("task", t.task), item("history", t.history),
		item("roles", words(in.Roles)), item("phases", words(in.Phases)), item("time", instant(time.Now())))
}

func item(key string, value *ast.Term) [2]*ast.Term { return ast.Item(ast.StringTerm(key), value) }
func text(key, value string) [2]*ast.Term           { return item(key, ast.StringTerm(value)) }
func words(list []string) *ast.Term                 { return array(list, ast.StringTerm) }

// instant is in nanoseconds, as Rego's time builtins take it.
func instant(t time.Time) *ast.Term {
	return ast.NewTerm(ast.Number(strconv.FormatInt(t.UnixNano(), 10)))
}

func array[T any](list []T, convert func(T) *ast.Term) *ast.Term {
	terms := make([]*ast.Term, len(list))
	for i, value := range list {
		terms[i] = convert(value)
	}
	return ast.ArrayTerm(terms...)
}
