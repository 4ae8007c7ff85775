package docker

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// keyFiles are ca.pem, cert.pem and key.pem in a folder. The zero value means no TLS.
type keyFiles struct {
	Dir string
	// Unverified takes any certificate from the engine.
	Unverified bool
	// NeedsCA is set if the system's authorities may not stand in for ca.pem.
	NeedsCA bool
}

// A keysError says that a file of [keyFiles] cannot be used.
type keysError struct{ error }

// config reads the files anew, as certificates are renewed while a supervisor runs.
func (k keyFiles) config(server string) (*tls.Config, error) {
	config := &tls.Config{ServerName: server, MinVersion: tls.VersionTLS12, InsecureSkipVerify: k.Unverified}
	ca, cert, key := filepath.Join(k.Dir, "ca.pem"), filepath.Join(k.Dir, "cert.pem"), filepath.Join(k.Dir, "key.pem")
	if authorities, err := os.ReadFile(ca); err == nil && !k.Unverified {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, keysError{fmt.Errorf("%s holds no certificate", ca)}
		}
	} else if err != nil && (k.NeedsCA || !errors.Is(err, fs.ErrNotExist)) {
		return nil, keysError{err}
	}
	if _, err := os.Stat(cert); errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	pair, err := tls.LoadX509KeyPair(cert, key)
	if err != nil {
		return nil, keysError{fmt.Errorf("%s and its key: %w", cert, err)}
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}
