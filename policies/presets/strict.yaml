# Denies what it does not name, and stops the task at the first denial.
# Extend it with the files.write, exec.allow and commands.ask that the work needs.
version: 1
extends: default
files:
  write: []
exec:
  default: deny
  allow:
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
on_deny: stop
expire: 15m
