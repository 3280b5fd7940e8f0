CREATE UNIQUE INDEX IF NOT EXISTS series_key ON series (indicator_id, entity_id);
CREATE INDEX IF NOT EXISTS series_entity ON series (entity_id);
CREATE INDEX IF NOT EXISTS indicators_dataset ON indicators (dataset_id);
CREATE UNIQUE INDEX IF NOT EXISTS indicators_path ON indicators (path);
CREATE INDEX IF NOT EXISTS indicator_origins_indicator ON indicator_origins (indicator_id);
-- Compressing the arrays would take longer than all the rest of a load.
ALTER TABLE series ALTER times SET STORAGE EXTERNAL, ALTER numbers SET STORAGE EXTERNAL;
