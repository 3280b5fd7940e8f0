-- These tables must have the same bytes on every architecture.
CREATE TABLE operators AS
SELECT country, date, x * y + x AS product_and_sum, x / y AS quotient, round(x / y, 3) AS rounded, sqrt(x) AS root,
    x::FLOAT AS single, x::DECIMAL(18, 4) AS fixed, x::TEXT AS spelled, hash(country || 'é') AS hashed
FROM garden.numbers;

CREATE TABLE sums AS
SELECT country, sum(x) AS total, avg(x) AS mean, sum(x * y) / sum(y) AS weighted, sum(x * 1e290 - y) AS huge,
    sum(x * 1e-290) AS tiny, sum(DISTINCT x) AS distinct_total, sum(x) FILTER (x < 0) AS empty
FROM garden.numbers GROUP BY ALL;

CREATE TABLE windows AS
SELECT country, date, sum(x) OVER so_far AS running, avg(x) OVER (so_far ROWS 6 PRECEDING) AS rolling,
    x / sum(x) OVER (PARTITION BY date) AS share, x - lag(x) OVER so_far AS change
FROM garden.numbers WINDOW so_far AS (PARTITION BY country ORDER BY date);

CREATE TABLE interpolated AS FROM interpolate(
    fill_periods((FROM garden.numbers WHERE x IS NOT NULL), every := 'month'), every := 'month', columns := ['x'], max_gap := 2);
CREATE TABLE resampled AS FROM resample(garden.numbers, every := 'month', to := 'year', sum := ['x'], mean := ['y']);
CREATE TABLE grown AS FROM growth(garden.numbers, every := 'month', columns := ['x'], over := 'year');
CREATE TABLE rebased AS FROM rebase(garden.numbers, every := 'month', columns := ['y'], base := 2015);
CREATE TEMP TABLE recent AS SELECT country, date, x FROM garden.numbers WHERE year(date) >= 2000;
CREATE TEMP TABLE older AS SELECT country, date, y AS x FROM garden.numbers;
CREATE TABLE spliced AS FROM splice(recent, older, every := 'month', columns := ['x']);
CREATE TABLE combined AS FROM combine_sources(recent, older, every := 'month', columns := ['x']);
