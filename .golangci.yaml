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
        lifecycle-is-pure:
          files: ["**/store/incident/**"]
          deny:
            - { pkg: reprobe/store$, desc: the store calls the lifecycle }
            - { pkg: gorm.io, desc: the store loads and saves incidents }
            - { pkg: database/sql, desc: the store loads and saves incidents }
        api-has-no-pages:
          files: ["**/web/api/**"]
          deny:
            - { pkg: reprobe/web$, desc: the route table calls the API }
            - { pkg: reprobe/web/ui, desc: the API renders no page }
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
