# docs/testing.md describes these targets. Each does its own set-up.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

# Only the race detector needs a C compiler, and one setting means one build cache.
export CGO_ENABLED = 0

# No scratch journal leaves its key in your keyring.
export AGENTGATE_KEYRING = off

# ./... leaves out testdata, where the end-to-end harness is.
PACKAGES = ./... ./testdata/harness/... ./testdata/soak/...

# End-to-end scripts mostly wait for the engine, so four at once suit two cores.
# Their results depend on the engine, which the test cache cannot see.
TEST = go test -count=1 -vet=off -tags crashpoints -parallel 4

.PHONY: build install uninstall dist darwin vulncheck demo lint check test soak fuzz bench anomalies picture clean

# docs/reference/install.md describes PREFIX, DESTDIR, GUESTS, TARGETS and DIST.
RELEASE = VERSION='$(VERSION)' PACKAGES='$(PACKAGES)' .ci/release

build:
	@$(RELEASE) build

install:
	@$(RELEASE) install

uninstall:
	@$(RELEASE) uninstall

dist:
	@$(RELEASE) dist

darwin:
	@$(RELEASE) darwin

# VULNDB is the URL of another database than Go's own.
vulncheck:
	tool=$$(.ci/tool golang.org/x/vuln/cmd/govulncheck 1.11.0) && "$$tool" $(if $(VULNDB),-db '$(VULNDB)') .

demo: build
	@.ci/demo

lint:
	@.ci/lint $(PACKAGES)

check: lint
	@.ci/need tmux busybox curl python3 npm bwrap
	.ci/engine run $(TEST) -skip TestEndToEnd/slow- -timeout 10m ./...

test: lint darwin
	@.ci/need dpkg groff
	@.ci/need rsyslogd rsyslog-tls promtool cmark-gfm docker-registry
	@.ci/need tmux busybox curl python3 npm gcc ssh sshd podman runc rootlesskit newuidmap bwrap runsc
	@.ci/secret-stores >/dev/null
	@.ci/mcp >/dev/null
	@.ci/agents >/dev/null
	CGO_ENABLED=1 .ci/engine run $(TEST) -tags crashpoints,components -race -timeout 60m ./...

# SOAK picks tests by name. A ROUNDS of 0 is each test's own number, and a SEED of 0 a new one.
SOAK ?= .
ROUNDS ?= 0
SEED ?= 0

soak: build
	.ci/engine run go test -count=1 -v -timeout 0 -run '$(SOAK)' ./testdata/soak -rounds $(ROUNDS) -seed $(SEED)

# FUZZ picks targets by package or name.
FUZZ ?= .
FUZZTIME ?= 10s

fuzz:
	@.ci/fuzz '$(FUZZTIME)' '$(FUZZ)'

bench: build
	@.ci/need docker curl bwrap npm rg socat
	.ci/engine run go run ./tui/internal/bench -agentgate ./agentgate

anomalies: build
	.ci/engine run runner/internal/anomaly/testdata/measure ./agentgate held-out

picture: build
	@.ci/need tmux
	.ci/engine run .ci/picture

clean:
	rm -rf agentgate dist
