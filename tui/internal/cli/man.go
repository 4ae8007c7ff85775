package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentgate/runner"
)

// manRole is the argument with which a release has its man page written.
const manRole = "__man"

// manPage returns agentgate(1), made of the same words as --help.
func manPage(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH AGENTGATE 1 \"\" \"agentgate %s\" \"User Commands\"\n.nh\n.ad l\n", roff(runner.Version()))
	page.WriteString(".SH NAME\nagentgate \\- supervise coding agents\n.SH SYNOPSIS\n.B agentgate\n[\\fICOMMAND\\fR] [\\fIflags\\fR]\n.SH DESCRIPTION\n")
	manBody(&page, root)
	for _, group := range append(root.Groups(), &cobra.Group{Title: "Other commands"}) {
		fmt.Fprintf(&page, ".SH %s\n", roff(strings.ToUpper(strings.TrimSuffix(group.Title, ":"))))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				manCommand(&page, cmd)
			}
		}
	}
	return page.String() + manEnd
}

func manCommand(page *strings.Builder, cmd *cobra.Command) {
	if !cmd.IsAvailableCommand() {
		return
	}
	if cmd.Name() == "completion" { // cobra's own help for it is four pages long
		page.WriteString(".SS agentgate completion bash|zsh|fish|powershell\nPrint a script that completes commands, flags, task names and ids.\n")
		return
	}
	fmt.Fprintf(page, ".SS %s\n%s.\n", roff(cmd.UseLine()), roff(cmd.Short))
	manBody(page, cmd)
	for _, sub := range cmd.Commands() {
		manCommand(page, sub)
	}
}

func manBody(page *strings.Builder, cmd *cobra.Command) {
	for paragraph := range strings.SplitSeq(cmd.Long+"\n\n"+cmd.Example, "\n\n") {
		if strings.HasPrefix(paragraph, " ") || strings.Contains(paragraph, "\n ") {
			fmt.Fprintf(page, ".PP\n.nf\n%s\n.fi\n", roff(strings.Trim(paragraph, "\n")))
		} else if paragraph != "" {
			fmt.Fprintf(page, ".PP\n%s\n", roff(strings.TrimSpace(paragraph)))
		}
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		if names = `\fB` + roff(names) + `\fR`; value != "" && flag.Value.Type() != "bool" {
			names += ` \fI` + roff(value) + `\fR`
		}
		fmt.Fprintf(page, ".TP\n%s\n%s\n", names, roff(usage))
	})
}

// roff makes text stand for itself.
func roff(text string) string {
	var out strings.Builder
	escapes := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`}
	for i, r := range text {
		switch escape, special := escapes[r]; {
		case special:
			out.WriteString(escape)
		case r == '.' && (i == 0 || text[i-1] == '\n'):
			out.WriteString(`\&.`)
		case r > '~':
			fmt.Fprintf(&out, `\[u%04X]`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

const manEnd = `.SH EXIT STATUS
.B run
and
.B wait
exit with the task's own code. Otherwise:
.TP
.B 0
Done.
.TP
.B 1
Failed, or nothing has that name.
.TP
.B 2
Wrong usage, or a policy that is invalid or not trusted.
.TP
.B 3
A conflict, a stale digest or a proposal that is already decided. Nothing was written.
.TP
.B 4
The journal is damaged or altered.
.TP
.B 124
The task met its time limit.
.TP
.B 125
The task could not be started.
.TP
.B 126
Inside a sandbox: the request was denied.
.TP
.B 129
The terminal was lost. The task goes on.
.TP
.B 137
The task met its memory limit, or was killed.
.SH ENVIRONMENT
.TP
.B AGENTGATE_HOME
One folder for all state and settings, in place of the two under FILES.
.TP
.B AGENTGATE_BACKEND
The backend of a task that names none.
.TP
.B AGENTGATE_KEYRING
With the value off, keys and logins are kept in files.
.TP
.BR DOCKER_HOST ", " DOCKER_CONTEXT
The engine, as for
.BR docker (1).
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I $XDG_STATE_HOME/agentgate
The journal and staged work. By default, \(ti/.local/state/agentgate.
.TP
.I $XDG_CONFIG_HOME/agentgate
Your settings. By default, \(ti/.config/agentgate.
.TP
.I agentgate.yaml
A project's policy.
.SH SEE ALSO
The whole manual is in share/doc/agentgate, beside the folder of this program. Start at README.md.
`
