version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errname
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^os\.Rename$
          msg: use robustio.Rename, which tries again while a scanner holds the file on Windows
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters:
          - forbidigo
        path: _test\.go$|/disktest/
      # These packages are deprecated for other modules only; see docs/compatibility.md.
      - linters:
          - staticcheck
        text: 'SA1019: "?github\.com/finecomb/finecomb/(state/githubtest|state/inert|resources/wire)"? is deprecated'
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
