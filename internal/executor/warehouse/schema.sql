-- The same text makes the schema in DuckDB and in PostgreSQL.

CREATE TABLE IF NOT EXISTS etl_schema (version INTEGER NOT NULL);

CREATE TABLE IF NOT EXISTS datasets (
    id BIGINT PRIMARY KEY,
    path TEXT NOT NULL,
    namespace TEXT NOT NULL,
    version TEXT NOT NULL,
    short_name TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    is_private BOOLEAN NOT NULL,
    is_sample BOOLEAN NOT NULL,
    non_redistributable BOOLEAN NOT NULL,
    metadata JSON NOT NULL,
    checksum TEXT NOT NULL,
    row_count BIGINT NOT NULL,
    loaded_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE IF NOT EXISTS indicators (
    id BIGINT PRIMARY KEY,
    dataset_id BIGINT NOT NULL,
    path TEXT NOT NULL,
    table_name TEXT NOT NULL,
    column_name TEXT NOT NULL,
    dimensions JSON NOT NULL,
    title TEXT NOT NULL,
    unit TEXT NOT NULL,
    short_unit TEXT NOT NULL,
    description_short TEXT NOT NULL,
    display JSON NOT NULL,
    presentation JSON NOT NULL,
    metadata JSON NOT NULL,
    zero_day DATE,
    value_count BIGINT NOT NULL,
    entity_count INTEGER NOT NULL,
    table_checksum TEXT NOT NULL,
    data_checksum TEXT NOT NULL,
    values_loaded_at TIMESTAMPTZ NOT NULL,
    frequency TEXT,
    labels JSON
);

CREATE TABLE IF NOT EXISTS entities (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS origins (
    id BIGINT PRIMARY KEY,
    producer TEXT NOT NULL,
    title TEXT NOT NULL,
    citation_full TEXT NOT NULL,
    url_main TEXT NOT NULL,
    date_accessed TEXT NOT NULL,
    license_name TEXT NOT NULL,
    license_url TEXT NOT NULL,
    metadata JSON NOT NULL
);

CREATE TABLE IF NOT EXISTS indicator_origins (
    indicator_id BIGINT NOT NULL,
    origin_id BIGINT NOT NULL,
    display_order INTEGER NOT NULL
);

-- A row for each value would cost PostgreSQL four times the space, and an index entry each.
CREATE TABLE IF NOT EXISTS series (
    indicator_id BIGINT NOT NULL,
    entity_id BIGINT NOT NULL,
    times INTEGER[] NOT NULL,
    numbers FLOAT8[],
    texts TEXT[],
    statuses TEXT[],
    periods TEXT[]
);

-- The ordinary tables of warehouse:// steps. family is the dataset's path without its version.
CREATE TABLE IF NOT EXISTS etl_tables (
    name TEXT NOT NULL,
    family TEXT NOT NULL,
    path TEXT NOT NULL,
    table_name TEXT NOT NULL,
    is_private BOOLEAN NOT NULL,
    is_sample BOOLEAN NOT NULL,
    non_redistributable BOOLEAN NOT NULL,
    checksum TEXT NOT NULL,
    rows_checksum TEXT NOT NULL,
    row_count BIGINT NOT NULL,
    loaded_at TIMESTAMPTZ NOT NULL
);

-- These bring version 1 up to date. Its rows stay as they are.
ALTER TABLE indicators ADD COLUMN IF NOT EXISTS frequency TEXT;
ALTER TABLE indicators ADD COLUMN IF NOT EXISTS labels JSON;
ALTER TABLE series ADD COLUMN IF NOT EXISTS statuses TEXT[];
ALTER TABLE series ADD COLUMN IF NOT EXISTS periods TEXT[];

-- The joins come before the unnesting, so that a filter by name unpacks only the series that it matches.
-- New columns go last, which lets PostgreSQL replace the view beneath users' own views and grants.
CREATE OR REPLACE VIEW observations AS
SELECT indicator_id, indicator, entity_id, entity,
    CASE WHEN zero_day IS NULL THEN at_time END AS year,
    zero_day + at_time AS date,
    value, value_text, nullif(status, '') AS status, nullif(period, '') AS period, frequency
FROM (
    SELECT s.indicator_id, i.path AS indicator, s.entity_id, e.name AS entity, i.zero_day, i.frequency,
        unnest(s.times) AS at_time, unnest(s.numbers) AS value, unnest(s.texts) AS value_text,
        unnest(s.statuses) AS status, unnest(s.periods) AS period
    FROM series AS s
    JOIN indicators AS i ON i.id = s.indicator_id
    JOIN entities AS e ON e.id = s.entity_id
) AS unpacked;
