package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A tool is one that a request offers, in the shape of any of the four APIs.
type tool struct {
	Name, Type           string
	Function             *tool
	Tools                []tool // of a namespace
	FunctionDeclarations []tool

	namespace string
}

func flatten(tools []tool, namespace string) (flat []tool) {
	for _, t := range tools {
		switch {
		case t.Function != nil:
			flat = append(flat, *t.Function)
		case t.Tools != nil || t.FunctionDeclarations != nil:
			flat = append(flat, flatten(slices.Concat(t.Tools, t.FunctionDeclarations), t.Name)...)
		case t.Name != "":
			flat = append(flat, tool{Name: t.Name, Type: t.Type, namespace: namespace})
		}
	}
	return flat
}

type call struct {
	tool
	arguments json.RawMessage
	// code is for Codex, whose newer models reach their tools through JavaScript.
	code string
}

// callFor words a step for whichever of the agents' tools the request offers.
func callFor(s step, offered []tool) (*call, error) {
	const why = "The script says so"
	ways := map[string]object{}
	var code string
	switch s.verb {
	case "call":
		for _, matches := range []func(string, string) bool{strings.EqualFold, strings.HasSuffix} {
			if i := slices.IndexFunc(offered, func(t tool) bool { return matches(t.namespace+t.Name, s.name) }); i >= 0 {
				return &call{tool: offered[i], arguments: json.RawMessage(s.text)}, nil
			}
		}
		code = fmt.Sprintf("text(await tools[ALL_TOOLS.find(t => t.name.endsWith(%s)).name](%s))", encode(s.name), s.text)
	case "run":
		ways["Bash"] = object{"command": s.text, "description": why}
		ways["bash"] = object{"command": s.text, "description": why}
		ways["run_shell_command"] = object{"command": s.text, "description": why}
		ways["shell_command"] = object{"command": s.text}
		ways["exec_command"] = object{"cmd": s.text, "yield_time_ms": 30000}
		code = fmt.Sprintf(`let r = await tools.exec_command(%s); text(r);
while (r.session_id) text(r = await tools.write_stdin({session_id: r.session_id, yield_time_ms: 30000}))`, encode(ways["exec_command"]))
	case "write":
		patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch",
			s.name, strings.ReplaceAll(strings.TrimSuffix(s.text, "\n"), "\n", "\n+"))
		ways["Write"] = object{"file_path": s.name, "content": s.text}
		ways["write"] = object{"filePath": s.name, "content": s.text}
		ways["write_file"] = object{"file_path": s.name, "content": s.text}
		code = fmt.Sprintf("text(await tools.apply_patch(%s))", encode(patch))
		patch = "apply_patch <<'PATCH'\n" + patch + "\nPATCH"
		ways["shell_command"] = object{"command": patch}
		ways["exec_command"] = object{"cmd": patch}
	}
	var names []string
	for _, t := range offered {
		if arguments, ok := ways[t.Name]; ok {
			return &call{tool: t, arguments: encode(arguments)}, nil
		}
		if t.Name == "exec" && t.Type == "custom" {
			return &call{tool: t, code: "// @exec: {\"yield_time_ms\": 600000}\n" + code}, nil
		}
		names = append(names, t.namespace+t.Name)
	}
	return nil, fmt.Errorf("no tool for %q among %s", s.verb+" "+s.name, strings.Join(names, ", "))
}
