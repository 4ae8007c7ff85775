# The built-in roles and phases. Each only takes away from a policy. A policy or
# the ceiling can narrow one further under the same name, or add its own.
version: 1
roles:
  # Looks, and changes nothing.
  reader:
    files: {write: []}
    commands: {default: deny}
    tools: {"*": {default: ask}}
    actions: {}
    credentials: {}
  # Changes the project, and does not release it.
  developer:
    commands:
      deny:
        - terraform apply *
        - terraform destroy *
        - kubectl apply *
        - kubectl delete *
        - helm install *
        - helm upgrade *
        - docker push *
        - npm publish *
        - cargo publish *
        - twine upload *
  # Releases the project, and does not change it.
  deployer:
    files: {write: []}
phases:
  development: {}
  # Nothing that is hard to take back, no second try, and no stale approval.
  production:
    commands:
      deny:
        - git push --force *
        - git push -f *
        - terraform destroy *
        - kubectl delete *
        - helm uninstall *
    on_deny: stop
    expire: 15m
