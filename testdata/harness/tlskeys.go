package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// writeTLSKeys makes an authority, and gives each folder ca.pem, and a cert.pem
// and key.pem that serve a client or a server on the loopback.
func writeTLSKeys(dirs ...string) error {
	now := time.Now()
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "engines"}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	ca, err := x509.CreateCertificate(rand.Reader, authority, authority, signer.Public(), signer)
	for _, dir := range dirs {
		key, failed := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err = errors.Join(err, failed, os.MkdirAll(dir, 0o755)); err != nil {
			return err
		}
		cert, unsigned := x509.CreateCertificate(rand.Reader, &x509.Certificate{
			Subject: pkix.Name{CommonName: filepath.Base(dir)}, NotBefore: authority.NotBefore, NotAfter: authority.NotAfter,
			IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		}, authority, key.Public(), signer)
		private, unwritten := x509.MarshalPKCS8PrivateKey(key)
		for name, block := range map[string]*pem.Block{
			"ca.pem": {Type: "CERTIFICATE", Bytes: ca}, "cert.pem": {Type: "CERTIFICATE", Bytes: cert}, "key.pem": {Type: "PRIVATE KEY", Bytes: private},
		} {
			err = errors.Join(err, unsigned, unwritten, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
		}
	}
	return err
}
