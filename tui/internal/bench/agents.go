package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"agentgate/store"
)

const (
	toolCalls = 20
	madeUpKey = "made-up-key-for-the-bench"
	// barePort is the model's in a bare container, where it has to run as there is no network.
	barePort = "9000"
)

// A bareAgent is the least that starts an agent on a prompt, with no hooks and no MCP server.
type bareAgent struct{ name, title, script string }

func bareAgents() []bareAgent {
	return []bareAgent{
		{"claude", "Claude Code", `CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 ANTHROPIC_BASE_URL=$URL ANTHROPIC_API_KEY=$KEY \
			claude --dangerously-skip-permissions --print work`},
		{"codex", "Codex", `codex -c model_provider=m -c "model_providers.m={name='m',base_url='$URL/v1',env_key='KEY'}" \
			-c features.plugins=false -c features.apps=false -c features.shell_snapshot=false -c analytics.enabled=false \
			exec --dangerously-bypass-approvals-and-sandbox work`},
		{"gemini", "Gemini CLI", `mkdir ~/.gemini
			echo '{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}' >~/.gemini/settings.json
			GEMINI_CLI_TRUST_WORKSPACE=true GEMINI_CLI_NO_RELAUNCH=true GOOGLE_GEMINI_BASE_URL=$URL GEMINI_API_KEY=$KEY \
			gemini --approval-mode=yolo --prompt=work`},
		{"opencode", "OpenCode", `mkdir -p ~/.config/opencode/node_modules
			echo '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}' >~/.config/opencode/package-lock.json
			OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 ANTHROPIC_API_KEY=$KEY \
			OPENCODE_CONFIG_CONTENT='{"permission": "allow", "provider": {"anthropic": {"options": {"baseURL": "'$URL'/v1"}}}}' \
			opencode run work`},
	}
}

// measureAgents holds each real agent, on a scripted model, against itself in a bare container.
func measureAgents(r *rig) ([]figure, error) {
	if err := errors.Join(r.installAgents(), r.project("project", 100)); err != nil {
		return nil, err
	}
	var figures []figure
	for _, a := range bareAgents() {
		if _, err := r.superviseAgent(a, "--name", a.name); err != nil {
			return nil, err
		}
		bare, err := r.bareAgent(a)
		if err != nil {
			return nil, err
		}
		s, err := interleave(r.rounds(11), bare, func() (time.Duration, error) {
			took, err := r.superviseAgent(a)
			return took, errors.Join(err, r.settle())
		})
		if err != nil {
			return nil, err
		}
		figures = append(figures, relative(fmt.Sprintf("%s, %d tool calls", a.title, toolCalls), s[1].median(), "a bare locked container", s[0].median(), 1.15))
	}
	delays, err := r.tokenDelays()
	if err != nil {
		return nil, err
	}
	return append(figures, within("A streamed token, from the model to `run`'s output, p99", delays.percentile(99), 10*time.Millisecond)), nil
}

// installAgents puts the agents on the rig's PATH, and builds the scripted model.
func (r *rig) installAgents() error {
	install := exec.CommandContext(r.ctx, ".ci/agents")
	install.Stderr = os.Stderr
	folder, err := install.Output()
	if err != nil {
		return fmt.Errorf(".ci/agents, from the top of the checkout: %w", err)
	}
	r.env = append(r.env, "PATH="+strings.TrimSpace(string(folder))+":"+os.Getenv("PATH"))
	if said, err := exec.CommandContext(r.ctx, "go", "build", "-o", r.path("model/serve"), "./testdata/harness/model/serve").CombinedOutput(); err != nil {
		return fmt.Errorf("building the scripted model: %w: %s", err, said)
	}
	return r.write("model/script", fmt.Sprintf("repeat %d run grep -rc 'step {n}$' src | sort | tail -n 3\nsay Finished\n", toolCalls))
}

// modelEnv sends every agent to a model on this machine.
func modelEnv(url string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + url, "OPENAI_BASE_URL=" + url + "/v1", "GOOGLE_GEMINI_BASE_URL=" + url,
		"ANTHROPIC_API_KEY=" + madeUpKey, "OPENAI_API_KEY=" + madeUpKey, "GEMINI_API_KEY=" + madeUpKey,
	}
}

// superviseAgent times one run of the script, with a model of its own.
func (r *rig) superviseAgent(a bareAgent, flags ...string) (time.Duration, error) {
	model := r.command("model", r.path("model/serve"), "-key", madeUpKey, "script")
	out, err := model.StdoutPipe()
	if err == nil {
		err = model.Start()
	}
	if err != nil {
		return 0, err
	}
	defer func() { _, _ = model.Process.Kill(), model.Wait() }() // it serves until it is killed
	url, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return 0, fmt.Errorf("the scripted model did not start: %w", err)
	}
	cmd := r.command("project", r.program, append(append([]string{"run"}, flags...), a.name, "work")...)
	cmd.Env = append(modelEnv(strings.TrimSpace(url)), cmd.Env...)
	return timeScript(cmd)
}

// timeScript fails unless an agent gets to the end of the model's script.
func timeScript(cmd *exec.Cmd) (time.Duration, error) {
	var said []byte
	took, err := timed(func() (err error) { said, err = cmd.CombinedOutput(); return err })
	if err != nil || !strings.Contains(string(said), "Finished") {
		return 0, errors.Join(fmt.Errorf("an agent did not finish: %s", said), err)
	}
	return took, nil
}

// bareAgent returns the trial of a container with the locks and mounts that the task of that name had.
func (r *rig) bareAgent(a bareAgent) (trial, error) {
	args, err := r.dockerRun(a.name)
	if err != nil {
		return nil, err
	}
	task, err := r.client.Task(r.ctx, a.name)
	if err != nil {
		return nil, err
	}
	records, err := r.client.Records(r.ctx, store.RecordQuery{Task: task.ID})
	image, project := args[len(args)-1], string(task.Project)
	args = append(args[:len(args)-1], "--workdir="+project, "--volume="+r.path("model")+":/model:ro", "--tmpfs=/home/bare:exec,mode=777",
		"--env=HOME=/home/bare", "--env=KEY="+madeUpKey, "--env=URL=http://127.0.0.1:"+barePort, "--env=LANG=C.UTF-8", "--env=TMPDIR=/home/bare")
	for _, record := range records {
		started, _ := record.Event.(store.Started)
		for _, mount := range started.Mounts {
			if volume := fmt.Sprintf("--volume=%s:%[1]s:ro", mount); !strings.Contains(strings.Join(args, "\n"), volume) {
				args = append(args, volume)
			}
		}
		for _, variable := range started.Env {
			if strings.HasPrefix(variable, "PATH=") {
				args = append(args, "--env="+variable)
			}
		}
	}
	script := `printf '[safe]\ndirectory = *\n' >~/.gitconfig; mkfifo ~/ready
		/model/serve -port ` + barePort + ` /model/script >~/ready 2>/dev/null &
		read -r _ <~/ready
		` + a.script
	return func() (time.Duration, error) {
		return timeScript(r.command("project", "docker", append(args, image, "sh", "-c", script)...))
	}, errors.Join(err, r.settle())
}

// tokenDelays times each piece of a reply on its way through an agent's gateway.
// The model sends the next only when the last has arrived, so none can be held back.
func (r *rig) tokenDelays() (delays samples, err error) {
	const token = `data: {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "word "}}` + "\n\n"
	next := make(chan struct{})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for more := true; more; _, more = <-next {
			_, _ = io.WriteString(w, token) // a failure shows at the reader
			w.(http.Flusher).Flush()
		}
	}))
	defer model.Close()
	cmd := r.command("project", r.program, "run", "--agent", "claude", "--", "sh", "-c", `curl -sN -d {} "$ANTHROPIC_BASE_URL/v1/messages"`)
	cmd.Env = append(modelEnv(model.URL), cmd.Env...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	receive := func() error { _, err := io.ReadFull(out, make([]byte, len(token))); return err }
	for err = receive(); err == nil && len(delays) < r.rounds(500); {
		var took time.Duration
		took, err = timed(func() error { next <- struct{}{}; return receive() })
		delays = append(delays, took)
	}
	close(next)
	return delays, errors.Join(err, cmd.Wait())
}
