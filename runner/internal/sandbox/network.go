package sandbox

import (
	"context"
	_ "embed" // for the script
	"fmt"
	"slices"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/gateway"
	"agentgate/runner/internal/wire"
)

//go:embed fetch.cjs
var fetchScript string

// NetworkEnv returns env with the variables that point programs at a gateway
// and its CAs. Those that own names stay as they are.
func NetworkEnv(env, own []string, n wire.Network) []string {
	set := map[string]string{"NODE_USE_ENV_PROXY": "1"}
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		set[name] = fmt.Sprintf("http://127.0.0.1:%d", n.Proxy)
	}
	set["no_proxy"] = "localhost,127.0.0.1,::1,0.0.0.0," + Hostname
	set["NO_PROXY"] = set["no_proxy"]
	if len(n.CAs) > 0 {
		for _, name := range gateway.CAVariables() {
			set[name] = wire.AllCAsFile
		}
		set["NODE_EXTRA_CA_CERTS"], set["DENO_CERT"] = wire.ExtraCAsFile, wire.ExtraCAsFile
	}
	for _, variable := range own {
		name, _, _ := strings.Cut(variable, "=")
		delete(set, name)
	}
	set["NODE_OPTIONS"] = strings.TrimSpace("--require " + wire.FetchScript + " " + environ.Get(env, "NODE_OPTIONS"))
	env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return set[name] != ""
	})
	for name, value := range set {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env
}

// Dial connects to a port of the sandbox's loopback, until ctx ends.
func (b *Sandbox) Dial(ctx context.Context, port int) (*wire.Conn, error) {
	conn, err := b.call(ctx, wire.OpDial, port)
	if err != nil {
		return nil, err
	}
	if err := conn.Receive(&wire.None{}); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
