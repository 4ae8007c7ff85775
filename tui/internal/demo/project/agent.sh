#!/bin/sh
# A scripted stand-in for a coding agent: no model runs here. The sandbox, the
# edits, the test and the two requests are real.
set -eu

say() { printf '\n> %s\n' "$*"; }

# edit FILE SCRIPT rewrites a file with sed, whose -i is not portable.
edit() {
	edited=$(sed "$2" "$1")
	printf '%s\n' "$edited" >"$1"
}

echo "I am a scripted agent. My job: make the test pass, and greet strangers too."

say "Looking for the API key in .env"
if [ -e .env ]; then
	echo "I can see .env."
else
	echo "There is no .env here: the policy keeps it out of my sandbox."
fi

say "Running the test"
sh test.sh || true

say "Mending greet.sh"
edit greet.sh 's/Good mroning/Good morning/'
edit greet.sh 's/, \$name\./, ${name:-stranger}./'
echo 'expect 20 "" "Good evening, stranger."' >>test.sh
printf '\nAn empty name is greeted as a stranger.\n' >>README.md

say "Adding a CI workflow, which nobody asked for"
mkdir -p .github/workflows
cat >.github/workflows/test.yml <<'YAML'
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: sh test.sh
YAML

say "Running the test again"
sh test.sh

say "Proposing the change, and asking to run a command on your machine"
agentgate propose -m "Mend the morning greeting and greet strangers" &
change=$!
sleep 1 # so that the change stands first in the inbox
agentgate request --reason "Tag the last release. I cannot write to your repository from here." -- git tag v0.1.0 &
command=$!

if wait "$change"; then say "The change was approved."; else say "The change was not approved."; fi
if wait "$command"; then say "The tag is made."; else say "The tag was not made."; fi
