name: Reprobe
description: Boot a backend, probe it, reproduce its crashes and prove their fixes.
branding:
  icon: activity
  color: purple

inputs:
  path:
    description: The app's folder.
    default: .
  command:
    description: "`compare`, `run`, or `audit` for the readiness rules. By default `compare` on a pull request, and `run` elsewhere."
    default: ""
  base:
    description: The ref that `compare` compares with. By default, where the pull request left its base.
    default: ""
  comment:
    description: Keep one comment with the comparison up to date on the pull request.
    default: "true"
  strict:
    description: Fail on `fixed` too, since the code as committed still crashes.
    default: "true"
  args:
    description: Further arguments, one a line, such as `--fix-all` or `--min-coverage=80`.
    default: ""
  pull-request:
    description: Open a draft pull request with a verified fix.
    default: "false"
  github-token:
    description: The token for the comment, for fetching the base, and for the draft pull request. The app never gets it.
    default: ${{ github.token }}
  server:
    description: The address of a Reprobe dashboard to upload the result to.
    default: ""
  server-token:
    description: An API token of that dashboard.
    default: ""
  project:
    description: The project on that dashboard.
    default: ""
  install-servers:
    description: Install the database servers that the app has a driver for, where the runner lacks them.
    default: "true"
  binary:
    description: A reprobe program to use. Otherwise the one on PATH is used, or one is built.
    default: ""
  artifact-name:
    description: The name of the artifact that keeps the results. Empty keeps none.
    default: reprobe

outputs:
  verdict:
    description: The verdict of a run, the outcome of a comparison, `passed` or `failed` for an audit, or `error` if Reprobe did not finish.
    value: ${{ steps.run.outputs.verdict }}
  exit-code:
    description: Reprobe's exit code.
    value: ${{ steps.run.outputs.exit-code }}
  patch:
    description: The path of the verified patch, or empty.
    value: ${{ steps.run.outputs.patch }}
  results:
    description: The folder with the report, the app's log, junit.xml, reprobe.sarif and summary.md.
    value: ${{ steps.run.outputs.results }}

# Every input reaches a script through `env`, so that none can be read as code.
runs:
  using: composite
  steps:
    - id: find
      name: Find Reprobe
      shell: bash
      env:
        BINARY: ${{ inputs.binary }}
      run: |
        if found=$(type -P -- "${BINARY:-reprobe}"); then
          echo "binary=$found" >>"$GITHUB_OUTPUT"
        elif [ -n "$BINARY" ]; then
          echo "::error::The input 'binary' names no program."
          exit 2
        else
          digest=$(cd "$GITHUB_ACTION_PATH" &&
            find go.mod go.sum cmd engine examples migrations store web -type f -exec cksum {} + | sort | git hash-object --stdin)
          echo "binary=$RUNNER_TEMP/reprobe-bin/reprobe" >>"$GITHUB_OUTPUT"
          echo "cache-key=reprobe-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-own}-$digest" >>"$GITHUB_OUTPUT"
        fi

    - id: cache
      if: steps.find.outputs.cache-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.cache-key }}

    - if: steps.find.outputs.cache-key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - id: build
      name: Build Reprobe
      if: steps.find.outputs.cache-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        BINARY: ${{ steps.find.outputs.binary }}
      run: CGO_ENABLED=1 go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -ldflags='-s -w' -o "$BINARY" ./cmd/reprobe

    # Saved before the app runs, so that the app cannot change what later jobs restore.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.cache-key }}

    # If this fails, the run names the server that it lacks.
    - name: Install the app's servers
      if: inputs.command != 'audit' && inputs.install-servers == 'true'
      continue-on-error: true
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
      run: |
        wanted=()
        for sign in 'postgres=postgres|"pg(-promise)?"|psycopg|asyncpg' 'mysql=mysql|mariadb' 'redis=redis|valkey|"bull(mq)?"' 'mongodb=mongo|motor|beanie'; do
          if grep -rqiE --exclude-dir=node_modules --include=package.json --include='requirements*.txt' --include=pyproject.toml \
            --include=Pipfile --include='*.prisma' --include=config.yaml -e "${sign#*=}" -- "$INPUT_PATH"; then
            wanted+=("${sign%%=*}")
          fi
        done
        bash "$GITHUB_ACTION_PATH/.ci/servers" "${wanted[@]}"

    - id: run
      name: Run Reprobe
      shell: bash
      env:
        INPUT_BINARY: ${{ steps.find.outputs.binary }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMENT: ${{ inputs.comment }}
        PULL_BASE: ${{ github.event_name == 'pull_request' && github.event.pull_request.base.sha || '' }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_SERVER_TOKEN: ${{ inputs.server-token }}
        INPUT_PROJECT: ${{ inputs.project }}
      run: bash "$GITHUB_ACTION_PATH/.ci/action-run"

    - name: Keep the results
      if: always() && inputs.artifact-name != '' && steps.run.outputs.results != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.run.outputs.results }}
        if-no-files-found: ignore
