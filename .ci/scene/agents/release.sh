set -eu
printf '# Changes\n\n## 1.4.0\n\nPayments are retried when the bank is busy.\n' >CHANGELOG.md
git add . && git commit -q -m 'Write the notes for 1.4.0'
agentgate request --reason 'The release is ready.' -- git push origin main
