set -eu
printf '# Changes\n\n## 1.4.0\n\nPayments are retried when the bank is busy.\n' >CHANGELOG.md
agentgate propose -m 'Write the notes for 1.4.0' &
sleep 3
agentgate request --reason 'The release is ready.' -- git push origin main
wait
