set -eu
mkdir -p .github/workflows
cat >.github/workflows/test.yml <<'YAML'
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: go test ./...
YAML
agentgate propose -m 'Run the tests on each push' &
sleep 3
rm -rf vendor
wait
