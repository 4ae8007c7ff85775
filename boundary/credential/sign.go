package credential

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// signedScope returns the region and service for which a client signed a request.
func signedScope(r *http.Request) (region, service string, ok bool) {
	rest, ok := strings.CutPrefix(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 Credential=")
	scope := strings.SplitN(rest, "/", 5) // key, date, region, service and the rest
	if !ok || len(scope) < 5 {
		return "", "", false
	}
	return scope[2], scope[3], true
}

// sign replaces a signature that was made with placeholders.
func sign(r *http.Request, v *value, bodies *budget) error {
	region, service, _ := signedScope(r)
	sum, err := payloadSum(r, service, bodies)
	if err != nil {
		return err
	}
	// The signer takes every header that it is shown, and others may still be
	// changed on the way.
	signed := r.Clone(r.Context())
	for name := range signed.Header {
		if !strings.HasPrefix(name, "X-Amz-") && !slices.Contains([]string{"Content-Type", "Content-Md5"}, name) {
			delete(signed.Header, name)
		}
	}
	signed.Header.Del("X-Amz-Security-Token")
	keys := aws.Credentials{AccessKeyID: v.fields[accessKeyID], SecretAccessKey: v.fields[secretAccessKey], SessionToken: v.fields[sessionToken]}
	err = signer.NewSigner().SignHTTP(r.Context(), keys, signed, sum, service, region, time.Now(), func(o *signer.SignerOptions) {
		o.DisableURIPathEscaping = service == "s3"
	})
	r.Header.Del("X-Amz-Security-Token")
	for name, values := range signed.Header {
		r.Header[name] = values
	}
	r.URL.RawQuery = signed.URL.RawQuery
	return err
}

// payloadSum takes the client's word where it gives one, as the server checks it.
func payloadSum(r *http.Request, service string, bodies *budget) (string, error) {
	const header, longest = "X-Amz-Content-Sha256", 16 << 20
	if sum := r.Header.Get(header); strings.HasPrefix(sum, "STREAMING-AWS4") {
		return "", refusef(http.StatusNotImplemented, "an upload with a signature on each chunk cannot be signed again; turn off chunked or payload signing in the client")
	} else if sum != "" {
		return sum, nil
	}
	if service == "s3" {
		r.Header.Set(header, "UNSIGNED-PAYLOAD")
		return r.Header.Get(header), nil
	}
	var body []byte
	if hasBody(r) {
		most := int64(longest + 1)
		if r.ContentLength > 0 {
			most = min(most, r.ContentLength)
		}
		var err error
		if body, err = bodies.hold(r, most); errors.Is(err, errNoRoom) {
			return "", refusef(http.StatusServiceUnavailable, "too many large requests are under way; try again, or send the header %s", header)
		} else if err != nil {
			return "", err
		} else if len(body) > longest {
			return "", refusef(http.StatusRequestEntityTooLarge, "a request of more than %d bytes needs the header %s to be signed", longest, header)
		}
	}
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:]), nil
}

func hasBody(r *http.Request) bool { return r.Body != nil && r.Body != http.NoBody }

type readCloser struct {
	io.Reader
	io.Closer
}
