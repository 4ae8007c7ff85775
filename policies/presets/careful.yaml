# Like default, but asks before a program that publishes or deploys, and
# refuses host commands that are hard to take back.
version: 1
extends: default
exec:
  ask:
    - git push *
    - npm publish *
    - cargo publish *
    - twine upload *
    - terraform apply *
    - kubectl *
commands:
  deny:
    - sudo *
    - rm -r *
    - git push --force *
    - git push -f *
    - git reset --hard *
    - git clean *
    - terraform destroy *
expire: 30m
