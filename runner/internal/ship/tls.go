package ship

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
)

const maxPEM = 1 << 20

// tlsConfig reads the files anew, so that a renewed certificate needs no restart.
func (r receiver) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if r.ca != "" {
		text, err := readSmall(r.ca, maxPEM)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(text)) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", r.ca)
		}
	}
	if r.cert == "" {
		return config, nil
	}
	cert, err := readSmall(r.cert, maxPEM)
	if err != nil {
		return nil, err
	}
	key, err := readSmall(r.key, maxPEM)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", r.cert, r.key, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}
