openapi: 3.0.3
info:
  title: Reprobe
  version: "1"
  description: Add projects, start runs, and read their reports and incidents. A token has the rights of the user who made it.
security:
  - token: []
paths:
  /projects:
    get:
      operationId: listProjects
      summary: List every project
      responses:
        "200":
          description: The projects, by name
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Project" } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: createProject
      summary: Add a project (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [source]
              additionalProperties: false
              properties:
                name: { type: string, description: By default the last part of the source }
                source: { type: string, description: "A folder on the server, or a git URL" }
                branch: { type: string, description: The main branch; by default the repository's own }
                username: { type: string, description: For a private repository over HTTPS }
                token: { type: string, description: "For a private repository over HTTPS; stored encrypted, and never shown" }
                edges: { type: boolean, description: Add the pass with made-up values }
                open: { type: boolean, description: Let everybody who can sign in see it; by default it is private }
      responses:
        "201": { $ref: "#/components/responses/Project" }
        default: { $ref: "#/components/responses/Error" }
  /projects/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getProject
      summary: Read a project
      responses:
        "200": { $ref: "#/components/responses/Project" }
        default: { $ref: "#/components/responses/Error" }
  /projects/{id}/runs:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: listRuns
      summary: List a project's runs, without their reports
      parameters: [$ref: "#/components/parameters/cursor"]
      responses:
        "200":
          description: Up to 50 runs, the newest first
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Run" } }
                  next: { type: string, nullable: true }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: startRun
      summary: Queue a run (owner)
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                branch: { type: string, description: By default the project's main branch }
      responses:
        "202": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /projects/{id}/incidents:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: listIncidents
      summary: List a project's incidents
      parameters:
        - $ref: "#/components/parameters/cursor"
        - { name: state, in: query, schema: { $ref: "#/components/schemas/IncidentState" } }
        - { name: q, in: query, description: "Words that must all occur in the title, the route or the file", schema: { type: string } }
        - { name: limit, in: query, description: "50 by default, and 200 at most", schema: { type: integer, minimum: 1 } }
      responses:
        "200":
          description: Incidents, the newest first
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Incident" } }
                  next: { type: string, nullable: true }
        default: { $ref: "#/components/responses/Error" }
  /incidents/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getIncident
      summary: Read an incident, with the steps of its crash
      responses:
        "200":
          description: The incident
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Incident" }
        default: { $ref: "#/components/responses/Error" }
  /projects/{id}/comparisons:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: startComparison
      summary: Queue a comparison of two refs (owner)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [base]
              properties:
                base: { type: string, description: "A branch, tag or commit" }
                head: { type: string, description: "The one that holds the change. For a folder, by default the folder as it stands" }
      responses:
        "202": { $ref: "#/components/responses/Comparison" }
        default: { $ref: "#/components/responses/Error" }
  /comparisons/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getComparison
      summary: Read a comparison and its report
      responses:
        "200": { $ref: "#/components/responses/Comparison" }
        default: { $ref: "#/components/responses/Error" }
  /projects/{id}/job:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getJob
      summary: Read what a run elsewhere needs (owner)
      responses:
        "200":
          description: No secret is among it
          content:
            application/json:
              schema:
                type: object
                required: [expectations, recheck]
                properties:
                  expectations: { type: string, description: "The approved expectations.json, or empty" }
                  recheck: { type: array, description: The requests of open incidents, items: { type: object } }
        default: { $ref: "#/components/responses/Error" }
  /projects/{id}/uploads:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: uploadRun
      summary: Record a run that happened elsewhere (owner)
      description: The server works the verdict out again from the report's facts, and marks the run as uploaded.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [report]
              properties:
                report: { $ref: "#/components/schemas/Report" }
                log: { type: string }
                audit: { type: object, nullable: true, description: "What `reprobe audit --json` prints, less any patch" }
      responses:
        "201": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /projects/{id}/claims:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: listClaims
      summary: List what coding agents claimed, with each outcome, the newest first
      parameters:
        - { name: cursor, in: query, schema: { type: string }, description: The next of the page before }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Claim" } }
                  next: { type: string, nullable: true }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: addClaim
      summary: Record a claim that `reprobe mcp` judged elsewhere (owner)
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Claim" }
      responses:
        "201":
          description: The claim as it was recorded
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Claim" }
        default: { $ref: "#/components/responses/Error" }
  /runs/{id}/audit:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getAudit
      summary: Get a run's readiness audit, as `reprobe audit --fix --json` prints it
      description: A patch that quotes a credential is given only to the project's owners.
      responses:
        "200":
          description: The audit
          content:
            application/json:
              schema:
                type: object
                required: [score, rules]
                properties:
                  score: { type: integer, nullable: true }
                  waived: { type: integer }
                  passed: { type: boolean }
                  rules: { type: array, items: { type: object } }
                  patch: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /projects/{id}/push:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: push
      summary: Take a git host's webhook for a push, or for a pull request, which is answered with a comparison
      security: [signature: [], gitlabToken: []]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                ref: { type: string, example: refs/heads/main }
      responses:
        "200": { description: "Nothing was run, and `ignored` says why" }
        "202": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /runs/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getRun
      summary: Read a run and its report
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /runs/{id}/cancel:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: cancelRun
      summary: Cancel a run, unless it has ended (owner)
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
    signature: { type: apiKey, in: header, name: X-Hub-Signature-256, description: "sha256= and the body's HMAC under the push secret, in hex" }
    gitlabToken: { type: apiKey, in: header, name: X-Gitlab-Token, description: The push secret }
  parameters:
    id: { name: id, in: path, required: true, schema: { type: integer, format: int64 } }
    cursor: { name: cursor, in: query, description: The `next` of the page before, schema: { type: string } }
  responses:
    Comparison:
      description: The comparison
      content:
        application/json:
          schema:
            type: object
            required: [id, project, state, base, head, url, report]
            properties:
              id: { type: integer, format: int64 }
              project: { type: integer, format: int64 }
              state: { type: string, enum: [waiting, queued, running, done, cancelled, error] }
              base: { type: string }
              head: { type: string }
              pullRequest: { type: integer }
              cause: { type: string }
              createdAt: { type: string, format: date-time }
              url: { type: string, description: Its page }
              report: { type: object, nullable: true, description: "What `reprobe compare --json` prints, once it is done" }
    Project:
      description: The project
      content: { application/json: { schema: { $ref: "#/components/schemas/Project" } } }
    Run:
      description: The run
      content: { application/json: { schema: { $ref: "#/components/schemas/Run" } } }
    Error:
      description: 400 for a body that cannot be read, 401 without a valid token, 403 without the right, 404, 413 over 32 MB, 422 for a value that is refused
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: { type: string }
              field: { type: string }
  schemas:
    Project:
      type: object
      required: [id, name, source]
      properties:
        id: { type: integer, format: int64 }
        name: { type: string }
        source: { type: string }
        branch: { type: string }
        open: { type: boolean, description: "If not, only admins and the people and groups that it names see it" }
        edges: { type: boolean }
        schedule: { type: string }
        url: { type: string, description: Its page }
        createdAt: { type: string, format: date-time }
    Run:
      type: object
      required: [id, project, state, report]
      properties:
        id: { type: integer, format: int64 }
        project: { type: integer, format: int64 }
        state: { type: string, enum: [queued, running, done, cancelled, error], description: Only a run that is done has a verdict }
        trigger: { type: string, enum: [button, schedule, push, api, upload, demo] }
        uploaded: { type: boolean, description: "It happened elsewhere, and the server only received its report" }
        branch: { type: string }
        commit: { type: string }
        main: { type: boolean, description: It counts for trends and incidents }
        verdict: { $ref: "#/components/schemas/Verdict" }
        scope: { $ref: "#/components/schemas/Scope" }
        cause: { type: string, description: "The verdict's cause, or why the run did not finish" }
        url: { type: string, description: Its page }
        createdAt: { type: string, format: date-time }
        startedAt: { type: string, format: date-time, nullable: true }
        finishedAt: { type: string, format: date-time, nullable: true }
        report: { $ref: "#/components/schemas/Report" }
    Incident:
      type: object
      required: [id, project, state, kind, title, occurrences, firstSeen, lastSeen]
      properties:
        id: { type: integer, format: int64 }
        project: { type: integer, format: int64 }
        state: { $ref: "#/components/schemas/IncidentState" }
        kind: { type: string, enum: [crash, answer, mobile] }
        fingerprint: { type: string }
        title: { type: string }
        route: { type: string }
        at: { type: string, description: File and line }
        occurrences: { type: integer, description: How many runs saw it }
        intermittent: { type: boolean }
        fixOnOffer: { type: boolean, description: A verified patch waits to be applied }
        notRechecked: { type: string, description: Why the latest run of the main branch could not re-check it }
        firstSeen: { type: string, format: date-time }
        lastSeen: { type: string, format: date-time }
        resolvedAt: { type: string, format: date-time }
        url: { type: string, description: Its page }
        firstBadCommit: { type: string, description: "The commit that brought the crash, once that is known. Not in lists" }
        steps: { type: array, description: "The requests that cause a crash, in order. Not in lists", items: { $ref: "#/components/schemas/Step" } }
        actors: { type: array, description: How each sender of a step logs in. Not in lists, items: { type: object } }
    Step:
      type: object
      description: "One request. Any of its strings may hold {{name}}, a value that an earlier step captured."
      required: [method, route]
      properties:
        as: { type: string, description: The actor. Anonymous when absent }
        method: { type: string }
        route: { type: string, description: The path and query }
        headers: { type: object }
        send: { description: A JSON body }
        sendForm: { type: object }
        sendFiles: { type: object }
        sendText: { type: string }
        page: { type: string, description: "Fetched first, for its cookies and its CSRF token" }
        capture: { type: object, description: "For each name, where its value stands in the answer" }
    IncidentState: { type: string, enum: [open, regressed, muted, resolved, closed], description: Only a run can resolve one. A closed one is unverified }
    Claim:
      type: object
      required: [outcome]
      properties:
        id: { type: integer, format: int64, readOnly: true }
        rule_id: { type: string, description: Empty for a patch to a crash }
        claim:
          type: object
          description: What the agent said, which has no effect on the outcome
          properties:
            applied: { type: boolean }
            summary: { type: string }
        outcome: { type: string, enum: [resolved, unresolved, blocked] }
        verdict: { type: string }
        regressed: { type: array, nullable: true, items: { type: string } }
        sender: { type: string, readOnly: true }
        createdAt: { type: string, format: date-time, readOnly: true }
    Verdict: { type: string, enum: [no-run, crashed, partial, expectation-failed, inconclusive, fixed, healthy] }
    Scope:
      type: object
      required: [discovered, probed]
      properties:
        discovered: { type: integer }
        probed: { type: integer }
        accepted: { type: integer, description: Routes that accepted a valid request. Only in a report that counted them }
    Report:
      type: object
      nullable: true
      description: What `reprobe run --json` prints. Null until the run is done, after retention, and everywhere but in getRun.
      required: [schema]
      properties:
        schema: { type: integer, enum: [1] }
        verdict: { $ref: "#/components/schemas/Verdict" }
        cause: { type: string }
        scope: { $ref: "#/components/schemas/Scope" }
        routes: { type: array, items: { type: object } }
        crashes: { type: array, items: { type: object } }
        remainingCrashes: { type: array, items: { type: object } }
        skepticPassed: { type: boolean, nullable: true, description: "A reviewer's opinion, which proves nothing" }
        patchVerified: { type: boolean, description: The patch was seen to work on a restarted app }
        patch: { type: string }
        assumes: { type: array, items: { type: string } }
        answers: { type: object }
