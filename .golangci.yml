version: "2"
run:
  build-tags: [crashpoints, components]
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, nolintlint, revive, unconvert, usetesting, wastedassign]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions:
        # Nothing can be done when a message to a person cannot be written.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # Code that writes a file checks its Close; other Closes only free something.
      - linters: [errcheck]
        text: 'Error return value of `.*Close` is not checked'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
