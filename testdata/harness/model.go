package harness

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"agentgate/testdata/harness/model"
)

// agents puts the four coding agents and their Node on the script's PATH, and
// sets $LANGGRAPH to the folder whose node_modules holds LangGraph.js.
func (s *script) agents([]string) {
	cmd := exec.Command(filepath.Join(s.rig.checkout, ".ci", "agents"))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	s.Check(err)
	folder := strings.TrimSpace(string(out))
	s.Setenv("PATH", folder+":"+s.Getenv("PATH"))
	s.Setenv("LANGGRAPH", filepath.Join(filepath.Dir(folder), "langgraph"))
}

// model serves a scripted model on the host's loopback, and points each agent's base URL at it.
// The script fails at its end if an expectation of the model's was not met.
func (s *script) model(args []string) {
	name := "model"
	if len(args) > 2 {
		name = args[2]
	}
	log, err := os.Create(filepath.Join(s.work, name+".log"))
	s.Check(err)
	requests, err := os.Create(filepath.Join(s.work, name+".requests"))
	s.Check(err)
	scripted, err := model.New(strings.ReplaceAll(s.ReadFile(args[1]), "$WORK", s.work), model.Options{
		Keys: strings.Split(args[0], ","), Dir: s.work, Log: log, Requests: requests,
	})
	s.Check(err)
	server := httptest.NewUnstartedServer(scripted)
	if s.Getenv("MODEL_TLS") != "" {
		server.TLS = &tls.Config{Certificates: []tls.Certificate{s.selfSigned()}}
		server.StartTLS()
	} else {
		server.Start()
	}
	s.last = append(s.last, func() error {
		server.CloseClientConnections()
		server.Close()
		return errors.Join(scripted.Err(), log.Close(), requests.Close())
	})
	s.Setenv(strings.ToUpper(name), server.URL)
	s.Setenv(strings.ToUpper(name)+"_PORT", strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port))
	s.Setenv("ANTHROPIC_BASE_URL", server.URL)
	s.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	s.Setenv("GOOGLE_GEMINI_BASE_URL", server.URL)
}
