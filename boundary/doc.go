// Package boundary is the constraint on a task: what it may read, propose and
// run. Its packages know nothing of the supervisor or the journal.
//
//   - policy compiles a project's YAML, under the operator's ceiling and a role
//     and phase, into verdicts: allow, ask or deny, each with its rule.
//   - shell takes a command apart, so that every program in it is judged.
//   - gateway is a sandbox's proxy, which holds its connections to those verdicts.
//   - risk says why a change or a command deserves a second look.
//   - tool is the gateway to MCP servers.
//   - credential lets a task use secrets that it never holds.
//   - redact masks secrets in output and replies, and finds them in requests.
//   - belongings picks what of the operator's own agent settings a task may have.
//   - secretservice speaks to the desktop's keyring.
//
// Three more serve every folder that may import this one:
//
//   - environ reads a caller's variables, and finds programs on its PATH.
//   - hostfile reads a file within a limit, and replaces one durably.
//   - textfile reads a file as people save it: with CRLF, a BOM, or as UTF-16.
package boundary
