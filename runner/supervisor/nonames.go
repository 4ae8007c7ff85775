//go:build crashpoints

package supervisor

import (
	"context"
	"errors"
	"net"
	"os"
)

// A test that stands in for a real service, behind a proxy of its own, sets
// AGENTGATE_NO_DNS so that not even the service's name is looked up.
func init() {
	if os.Getenv("AGENTGATE_NO_DNS") != "" {
		net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("this test looks up no name")
		}}
	}
}
