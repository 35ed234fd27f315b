version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nilerr, revive, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
  settings:
    misspell:
      ignore-rules: [licence, licences]
    depguard:
      rules:
        engine-stands-alone:
          files: ["**/engine/**"]
          deny:
            - { pkg: reprobe/web, desc: the engine knows nothing of pages }
            - { pkg: reprobe/store, desc: the engine knows nothing of tables }
        store-below-web:
          files: ["**/store/**"]
          deny:
            - { pkg: reprobe/web, desc: imports go from web to store }
        server-is-handed-the-engine:
          files: ["**/store/**", "**/web/**", "!$test"]
          deny:
            - { pkg: reprobe/engine$, desc: cmd hands the queue the function that runs an app }
        verifier-is-independent:
          files: ["**/engine/verify/**"]
          deny:
            - { pkg: reprobe/engine/repair, desc: the verifier must not know who wrote a patch }
        one-parser:
          files: ["!**/engine/source/syntax/**"]
          deny:
            - { pkg: github.com/smacker/go-tree-sitter, desc: use engine/source/syntax }
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
