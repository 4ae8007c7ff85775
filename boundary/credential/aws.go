package credential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// AWS says how to reach a service of AWS, and as whom. What is empty is taken
// from the usual variables of the operator's environment.
type AWS struct{ Region, Endpoint, Profile string }

func (a AWS) where(service string) string {
	if a.Endpoint != "" {
		return service + " at " + a.Endpoint
	}
	return service
}

// config is built by hand. The SDK's loader would read this process's
// environment and files, and go on to the instance metadata service.
func (a AWS) config(ctx context.Context, o operator, service string) (aws.Config, error) {
	config := aws.Config{Region: cmp.Or(a.Region, o.getenv("AWS_REGION", "AWS_DEFAULT_REGION"))}
	if endpoint := cmp.Or(a.Endpoint, o.getenv("AWS_ENDPOINT_URL_"+service, "AWS_ENDPOINT_URL")); endpoint != "" {
		config.BaseEndpoint, config.Region = &endpoint, cmp.Or(config.Region, "us-east-1")
	}
	if config.Region == "" {
		return config, errors.New("AWS_REGION is not set, and the policy gives no region")
	}
	keys, err := a.keys(ctx, o)
	if err != nil {
		return config, err
	}
	o.hide(keys.SecretAccessKey)
	o.hide(keys.SessionToken)
	config.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil })
	config.HTTPClient, err = o.client("AWS_CA_BUNDLE")
	return config, err
}

// keys leaves a profile to the aws command, which knows every way to log in.
func (a AWS) keys(ctx context.Context, o operator) (aws.Credentials, error) {
	keys := aws.Credentials{
		AccessKeyID: o.getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: o.getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: o.getenv("AWS_SESSION_TOKEN"),
	}
	if a.Profile == "" && keys.HasKeys() {
		return keys, nil
	}
	profile := cmp.Or(a.Profile, o.getenv("AWS_PROFILE"))
	if profile == "" {
		return keys, errors.New("there are no keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	export := Command{"aws", "configure", "export-credentials", "--format", "process", "--profile", profile}
	got, err := export.read(ctx, o)
	if err == nil {
		_, err = got.field("SecretAccessKey")
	}
	if err != nil {
		return keys, fmt.Errorf("%s gave no keys: %w", export, err)
	}
	return aws.Credentials{AccessKeyID: got.fields["AccessKeyId"], SecretAccessKey: got.fields["SecretAccessKey"], SessionToken: got.fields["SessionToken"]}, nil
}

// SecretsManager is a secret in AWS Secrets Manager.
type SecretsManager struct {
	AWS
	ID, Field string
}

func (s SecretsManager) String() string { return s.ID + " in " + s.where("AWS Secrets Manager") }

func (s SecretsManager) read(ctx context.Context, o operator) (*value, error) {
	config, err := s.config(ctx, o, "SECRETS_MANAGER")
	if err != nil {
		return nil, err
	}
	reply, err := secretsmanager.NewFromConfig(config).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.ID})
	if err != nil {
		return nil, err
	}
	got, err := textValue(cmp.Or(aws.ToString(reply.SecretString), string(reply.SecretBinary)))
	if err != nil {
		return nil, err
	}
	return got, got.choose(s.Field)
}

// STS mints keys for a role. They may do what both the role and Policy allow.
type STS struct {
	AWS
	Role string
	// Policy is a session policy in JSON, or empty.
	Policy string
	// Duration is zero for 15 minutes, the least that STS gives.
	Duration time.Duration
}

// The fields of what [STS] gives.
const (
	accessKeyID     = "access_key_id"
	secretAccessKey = "secret_access_key"
	sessionToken    = "session_token"
)

// Env returns the variables in which AWS's tools look for keys.
func (STS) Env() map[string]Template {
	return map[string]Template{
		"AWS_ACCESS_KEY_ID": "{" + accessKeyID + "}", "AWS_SECRET_ACCESS_KEY": "{" + secretAccessKey + "}", "AWS_SESSION_TOKEN": "{" + sessionToken + "}",
	}
}

func (s STS) String() string {
	if s.Policy == "" {
		return "the role " + s.Role + " in " + s.where("AWS STS")
	}
	return "the role " + s.Role + " in " + s.where("AWS STS") + ", narrowed by a session policy"
}

func (s STS) read(ctx context.Context, o operator) (*value, error) {
	config, err := s.config(ctx, o, "STS")
	if err != nil {
		return nil, err
	}
	order := &sts.AssumeRoleInput{
		RoleArn: &s.Role, RoleSessionName: new(strings.TrimSuffix("agentgate-"+o.holder, "-")),
		DurationSeconds: new(int32(cmp.Or(s.Duration, 15*time.Minute) / time.Second)),
	}
	if s.Policy != "" {
		order.Policy = &s.Policy
	}
	reply, err := sts.NewFromConfig(config).AssumeRole(ctx, order)
	if err != nil {
		return nil, err
	}
	keys := reply.Credentials
	if keys == nil || aws.ToString(keys.SecretAccessKey) == "" || keys.Expiration == nil {
		return nil, errors.New("the server's answer holds no keys")
	}
	id, secret, token := aws.ToString(keys.AccessKeyId), *keys.SecretAccessKey, aws.ToString(keys.SessionToken)
	return &value{
		fields:  map[string]string{accessKeyID: id, secretAccessKey: secret, sessionToken: token},
		secrets: []string{id, secret, token},
		minted:  session{ID: *order.RoleSessionName, Expires: keys.Expiration.UTC()},
	}, nil
}

// A session cannot be revoked: STS has no call for it.
type session Lease

func (s session) lease() Lease                    { return Lease(s) }
func (s session) good() bool                      { return time.Until(s.Expires) > time.Minute }
func (session) end(context.Context) (bool, error) { return false, nil }
