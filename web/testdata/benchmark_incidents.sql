-- Each project has three open incidents. To those comes one that has ended for every 50 runs.
INSERT INTO incidents (project_id, kind, fingerprint, state, title, route, location, occurrences, recent_days,
    first_seen, last_seen, open_since, ended_at, decided_at, decided_run_id, evidence)
SELECT 1 + (n - 1) % 200, 'crash', n::text, CASE WHEN n <= 600 THEN 'open' WHEN n % 9 = 0 THEN 'closed' ELSE 'resolved' END,
    'TypeError: Cannot read properties of undefined (reading ''field' || n || ''')', 'GET /orders/' || n, 'server.js:12', 0,
    jsonb_build_object(to_char(at, 'YYYY-MM-DD'), 3), at - interval '2 days', at, at - interval '2 days', CASE WHEN n > 600 THEN at END, at, 0, '{{evidence}}'
FROM (SELECT n, now() - interval '365 days' * (n::float / (600 + {{runs}} / 50)) AS at FROM generate_series(1, 600 + {{runs}} / 50) AS n) AS made;

-- Each project's first incident was seen by all of its runs that crashed.
INSERT INTO incident_occurrences SELECT project_id, id FROM runs WHERE crashes > 0;
UPDATE incidents SET occurrences = seen.runs
FROM (SELECT incident_id, count(*) AS runs FROM incident_occurrences GROUP BY 1) AS seen WHERE id = seen.incident_id;

INSERT INTO incident_events (incident_id, kind, at, run_id, previous_run_id)
SELECT id, event, first_seen, project_id + 399, project_id + 199 FROM incidents, unnest(ARRAY['opened', 'not-rechecked', 'resolved', 'regressed']) AS event;

-- A run of a supported project has an audit, which the home and project pages read.
INSERT INTO audits (run_id, project_id, main, score, waived, failing, unchecked, passed, finished, reason, created_at)
SELECT id, project_id, main, 40 + id % 50, 0, 9, 0, false, true, '2 P0 rules failed: SEC-002, ENV-001.', started_at FROM runs;
