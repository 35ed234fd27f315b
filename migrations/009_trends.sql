-- +goose Up
-- Older runs did not say which routes accepted a request, so that share has a whole of its own, which they stay out of.
ALTER TABLE daily_totals
    ADD COLUMN accepted    bigint NOT NULL DEFAULT 0,
    ADD COLUMN accepted_of bigint NOT NULL DEFAULT 0;

-- It runs before forget_totals, which deletes the project's rows.
-- +goose StatementBegin
CREATE FUNCTION forget_later_totals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE daily_totals AS t SET
        accepted = t.accepted - gone.accepted, accepted_of = t.accepted_of - gone.accepted_of
    FROM daily_totals AS gone WHERE gone.project_id = OLD.id AND t.project_id = 0 AND t.day = gone.day AND t.main = gone.main;
    RETURN OLD;
END $$;
-- +goose StatementEnd
CREATE TRIGGER forget_later_totals BEFORE DELETE ON projects FOR EACH ROW EXECUTE FUNCTION forget_later_totals();

CREATE INDEX comparisons_by_time ON comparisons (created_at);

-- +goose Down
DROP INDEX comparisons_by_time;
DROP FUNCTION forget_later_totals CASCADE;
ALTER TABLE daily_totals DROP COLUMN accepted, DROP COLUMN accepted_of;
