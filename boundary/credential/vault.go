package credential

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"agentgate/boundary/hostfile"
)

// Vault is a secret that is read from HashiCorp Vault. If it comes with a
// lease, such as a database login, it is revoked when its holder ends.
type Vault struct {
	// Address is empty for that in VAULT_ADDR.
	Address string
	// Path is the API's, such as secret/data/ci or database/creds/migrate.
	Path  string
	Field string
	// Grace is how long a lease outlives a broker that dies. Zero is 30 seconds.
	Grace time.Duration
}

func (v Vault) String() string {
	if v.Address != "" {
		return v.Path + " in the Vault at " + v.Address
	}
	return v.Path + " in Vault"
}

func (v Vault) address(o operator) string {
	return strings.TrimRight(cmp.Or(v.Address, o.getenv("VAULT_ADDR")), "/")
}

func (v Vault) read(ctx context.Context, o operator) (*value, error) {
	server, err := v.connect(ctx, o)
	if err != nil {
		return nil, err
	}
	reply, err := server.call(ctx, http.MethodGet, v.Path, nil)
	if err != nil {
		return nil, err
	}
	// Version 2 of the key-value engine wraps a secret.
	var inner map[string]json.RawMessage
	if reply.Data["metadata"] != nil && json.Unmarshal(reply.Data["data"], &inner) == nil {
		reply.Data = inner
	}
	got := objectValue(reply.Data)
	if reply.LeaseID != "" {
		got.minted = keepLease(ctx, server, reply, cmp.Or(v.Grace, 30*time.Second))
	}
	return got, got.choose(v.Field)
}

// A vaultServer speaks the few calls that are needed. Vault's own client would
// take its settings from this process's environment.
type vaultServer struct {
	address, token, namespace string
	client                    *http.Client
}

func (v Vault) connect(ctx context.Context, o operator) (*vaultServer, error) {
	s := &vaultServer{address: v.address(o), token: strings.TrimSpace(o.getenv("VAULT_TOKEN")), namespace: o.getenv("VAULT_NAMESPACE")}
	if s.address == "" {
		return nil, errors.New("VAULT_ADDR is not set, and the policy gives no address")
	}
	if s.token == "" {
		saved, err := File("~/.vault-token").read(ctx, o)
		if err != nil {
			return nil, errors.New("there is no token in VAULT_TOKEN or ~/.vault-token; run `vault login`")
		}
		s.token = saved.fields[""]
	}
	o.hide(s.token)
	var err error
	s.client, err = o.client("VAULT_CACERT")
	return s, err
}

type vaultReply struct {
	LeaseID   string                     `json:"lease_id"`
	Seconds   int                        `json:"lease_duration"`
	Renewable bool                       `json:"renewable"`
	Data      map[string]json.RawMessage `json:"data"`
	Errors    []string                   `json:"errors"`
}

type leaseOrder struct {
	ID      string `json:"lease_id"`
	Seconds int    `json:"increment,omitempty"`
	Sync    bool   `json:"sync,omitempty"`
}

func (s *vaultServer) call(ctx context.Context, method, path string, order *leaseOrder) (reply vaultReply, err error) {
	var body []byte
	if order != nil {
		body, _ = json.Marshal(order) // it always has an encoding
	}
	r, err := http.NewRequestWithContext(ctx, method, s.address+"/v1/"+strings.TrimLeft(path, "/"), bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	r.Header.Set("X-Vault-Token", s.token)
	r.Header.Set("X-Vault-Request", "true")
	if s.namespace != "" {
		r.Header.Set("X-Vault-Namespace", s.namespace)
	}
	response, err := s.client.Do(r)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if body, err = hostfile.ReadAll(response.Body, largest); err != nil {
		return reply, err
	}
	malformed := len(body) > 0 && json.Unmarshal(body, &reply) != nil
	switch {
	case response.StatusCode == http.StatusNotFound && len(reply.Errors) == 0:
		return reply, errors.New("there is nothing at that path; a key-value store of version 2 has data/ after its mount")
	case response.StatusCode/100 != 2:
		words := strings.Fields(strings.Join(append([]string{http.StatusText(response.StatusCode)}, reply.Errors...), ": "))
		return reply, fmt.Errorf("the server answered %d %s", response.StatusCode, strings.Join(words, " "))
	case malformed:
		return reply, errors.New("the server's answer is not one of Vault's")
	}
	return reply, nil
}
