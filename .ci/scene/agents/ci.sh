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
git add . && git commit -q -m 'Run the tests on each push'
rm -rf vendor
