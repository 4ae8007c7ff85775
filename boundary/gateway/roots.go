package gateway

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"agentgate/boundary/environ"
)

// CAVariables returns the variables by which programs are given a file of all the CAs to trust.
func CAVariables() []string {
	return []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE"}
}

// SystemCAs returns the CAs of the system that this process sees, as PEM.
func SystemCAs() []byte {
	for _, name := range []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		if data, err := os.ReadFile(name); err == nil {
			return data
		}
	}
	return nil
}

// roots does not ask crypto/x509 for the system's CAs, as that goes by the
// variables of whichever shell started this process.
func roots(operators []byte) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(SystemCAs())
	pool.AppendCertsFromPEM(operators)
	return pool
}

// OperatorCAs returns the certificates that an environment names as CAs, and
// nothing else that their files hold, such as a key. A notice tells of each
// setting that gives none.
func OperatorCAs(env []string) (certificates []byte, notices []string) {
	files, blocks := map[string]bool{}, map[string]bool{}
	add := func(name string) bool {
		if usable, read := files[name]; read {
			return usable
		}
		files[name] = false
		for block, rest := pem.Decode(readSmall(name)); block != nil; block, rest = pem.Decode(rest) {
			if block.Type != "CERTIFICATE" {
				continue
			}
			if files[name] = true; !blocks[string(block.Bytes)] {
				blocks[string(block.Bytes)] = true
				certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})...)
			}
		}
		return files[name]
	}
	for _, variable := range append(CAVariables(), "NODE_EXTRA_CA_CERTS") {
		if name := environ.Get(env, variable); name != "" && !add(name) {
			notices = append(notices, fmt.Sprintf("%s is left out, as %s is not the full path of a readable file of PEM certificates", variable, name))
		}
	}
	for _, folder := range filepath.SplitList(environ.Get(env, "SSL_CERT_DIR")) {
		if slices.Contains([]string{"/etc/ssl/certs", "/etc/pki/tls/certs", "/usr/lib/ssl/certs"}, filepath.Clean(folder)) {
			continue // the system's own
		}
		entries, _ := os.ReadDir(folder) // OpenSSL passes over a missing one too
		for _, entry := range entries {
			add(filepath.Join(folder, entry.Name()))
		}
	}
	return certificates, notices
}

func readSmall(name string) []byte {
	const most = 2 << 20
	if info, err := os.Stat(name); err != nil || !filepath.IsAbs(name) || !info.Mode().IsRegular() || info.Size() > most {
		return nil
	}
	data, _ := os.ReadFile(name) // then it gives no certificate
	return data
}
