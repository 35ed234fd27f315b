-- +goose Up
CREATE TABLE audits (
    run_id     bigint PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    main       boolean NOT NULL,
    score      integer CHECK (score BETWEEN 0 AND 100),
    waived     integer NOT NULL,
    failing    integer NOT NULL,
    unchecked  integer NOT NULL,
    passed     boolean NOT NULL,
    finished   boolean NOT NULL,
    reason     text NOT NULL,
    created_at timestamptz NOT NULL,
    CHECK (NOT passed OR finished AND score IS NOT NULL AND unchecked = 0)
);
CREATE INDEX audits_by_project ON audits (project_id, run_id) WHERE main;

-- The details are kept for as long as the run's own report is.
CREATE TABLE audit_reports (
    run_id bigint PRIMARY KEY REFERENCES run_reports ON DELETE CASCADE,
    report jsonb NOT NULL,
    -- Bytes, since a patch to a file that is not UTF-8 must still apply.
    patch  bytea
);

CREATE TABLE agent_claims (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    sender     text NOT NULL,
    rule_id    text NOT NULL,
    applied    boolean NOT NULL,
    summary    text NOT NULL,
    outcome    text NOT NULL CHECK (outcome IN ('resolved', 'unresolved', 'blocked')),
    verdict    text NOT NULL,
    regressed  jsonb NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX agent_claims_by_project ON agent_claims (project_id, id);

-- +goose Down
DROP TABLE agent_claims, audit_reports, audits;
