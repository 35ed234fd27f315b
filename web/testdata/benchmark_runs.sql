-- 200 projects, and {{runs}} runs spread evenly over the last year. For the first schema.
INSERT INTO projects (name, source, branch, created_at)
SELECT 'project-' || n, 'file:///nowhere/app.git', 'main', now() FROM generate_series(1, 200) AS n;

INSERT INTO runs (project_id, state, trigger, branch, commit_hash, main, verdict, cause,
    discovered, probed, crashes, fixed_crashes, declared, status_only, created_at, started_at, finished_at)
SELECT 1 + n % 200, CASE verdict WHEN '' THEN 'error' ELSE 'done' END, 'push',
    CASE WHEN main THEN 'main' ELSE 'feature' END, md5(n::text), main, verdict,
    'GET /orders answers 500 because `order.items` is undefined at server.js:12.', 40, 25 + n % 7,
    (verdict IN ('crashed', 'fixed'))::int + 2 * (verdict = 'partial')::int, (verdict IN ('fixed', 'partial'))::int, 9, 20,
    at, at, at + interval '5 seconds'
FROM (
    SELECT n, now() - interval '365 days' * (1 - n::float / {{runs}}) - interval '1 minute' AS at, abs(hashint4(-n)) % 5 > 0 AS main,
        coalesce((ARRAY['', 'no-run', 'inconclusive', 'partial', 'expectation-failed', 'crashed', 'crashed', 'fixed'])[abs(hashint4(n)) % 25], 'healthy') AS verdict
    FROM generate_series(1, {{runs}}) AS n
) AS made;
