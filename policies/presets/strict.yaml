# Denies what it does not name, and stops the task at the first denial.
# Extend it with the files.write, exec.allow and commands.ask that the work needs.
version: 1
extends: default
files:
  write: []
exec:
  default: deny
  allow:
    - sh      # at a prompt; what a shell starts is judged in its turn
    - bash
    - cat *
    - diff *
    - echo *
    - grep *
    - head *
    - ls *
    - pwd
    - tail *
    - "true"
    - wc *
    - git diff *
    - git log *
    - git show *
    - git status *
commands:
  default: deny
tasks:
  default: deny
network:
  default: deny
on_deny: stop
expire: 15m
