version: "2"
linters:
  default: standard
  enable: [errorlint, gocognit, misspell, nilerr, unconvert, usestdlibvars]
  settings:
    gocognit:
      min-complexity: 30
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofumpt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
