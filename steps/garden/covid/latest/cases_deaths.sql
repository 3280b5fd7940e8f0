-- WHO's reports, as 38 daily indicators for every country and region.
-- TEMP tables are scratch; the SELECT at the end is the output, and is named after the step.

-- 1. Standard names. cases_deaths.countries.json maps several vessels to "International",
--    and they are summed. A check in cases_deaths.meta.yml lets no other names merge.
CREATE TEMP TABLE reported AS
SELECT
    country,
    date_reported AS date,
    sum(new_cases)::BIGINT AS new_cases,
    sum(new_deaths)::BIGINT AS new_deaths,
    sum(cumulative_cases)::BIGINT AS total_cases,
    sum(cumulative_deaths)::BIGINT AS total_deaths
FROM (SELECT * REPLACE (harmonize(country) AS country) FROM meadow.cases_deaths)
GROUP BY ALL;

-- 2. A row for every day. A day with no report adds nothing, and keeps the last totals.
--    A negative count corrects earlier days, and some countries have stopped reporting:
--    both are unknown, not zero.
CREATE MACRO new_count(value, stopped) AS
    CASE WHEN value < 0 OR stopped THEN NULL ELSE coalesce(value, 0) END;

CREATE TEMP TABLE daily AS
WITH days AS (
    SELECT unnest(generate_series(min(date), max(date), INTERVAL 1 DAY))::DATE AS date FROM reported
), stops (country, cases_end, deaths_end) AS (VALUES
    ('France',        DATE '2023-07-02', DATE '2023-07-02'),
    ('Germany',       DATE '2023-07-10', DATE '2023-07-10'),
    ('Spain',         DATE '2023-07-10', DATE '2023-07-10'),
    ('United States', DATE '2023-05-21', NULL)
)
SELECT
    country,
    date,
    new_count(new_cases, date >= cases_end) AS new_cases,
    new_count(new_deaths, date >= deaths_end) AS new_deaths,
    last_value(total_cases IGNORE NULLS) OVER history AS total_cases,
    last_value(total_deaths IGNORE NULLS) OVER history AS total_deaths
FROM (SELECT DISTINCT country FROM reported)
CROSS JOIN days
LEFT JOIN reported USING (country, date)
LEFT JOIN stops USING (country)
WINDOW history AS (PARTITION BY country ORDER BY date ROWS UNBOUNDED PRECEDING);

-- 3. Continents, income groups, the EU and the world. An entity with no population
--    keeps its counts and has no rates.
CREATE TEMP TABLE counts AS
SELECT country, date, COLUMNS(* EXCLUDE (country, date))::BIGINT
FROM with_regions(
    with_population(daily, year := 2022),
    by := ['date'],
    sum := ['new_cases', 'new_deaths', 'total_cases', 'total_deaths', 'population'],
    custom := {
        'World': {add: ['International']},
        'Asia excl. China': {add: ['Asia'], remove: ['China']},
        'World excl. China': {add: ['World'], remove: ['China']},
        'World excl. China and South Korea': {add: ['World'], remove: ['China', 'South Korea']},
        'World excl. China, South Korea, Japan and Singapore':
            {add: ['World'], remove: ['China', 'South Korea', 'Japan', 'Singapore']}
    }
);

-- 4. The indicators. A trailing sum or mean may lack one day, and no more.
CREATE MACRO only_if(condition, value) AS CASE WHEN condition THEN value END;
CREATE MACRO pct_growth(value, before) AS round(100 * (value / nullif(before, 0) - 1), 1);
CREATE MACRO plausible_cfr(day, rate) AS only_if(day >= DATE '2020-09-01' AND rate BETWEEN 0 AND 10, rate);

WITH trailing_sums AS (
    SELECT
        *,
        count(new_cases) OVER week AS case_days,
        count(new_deaths) OVER week AS death_days,
        only_if(case_days >= 6, sum(new_cases) OVER week)::BIGINT AS cases_7,
        only_if(death_days >= 6, sum(new_deaths) OVER week)::BIGINT AS deaths_7,
        only_if(count(new_cases) OVER fortnight >= 13, sum(new_cases) OVER fortnight)::BIGINT AS cases_14,
        only_if(count(new_deaths) OVER fortnight >= 13, sum(new_deaths) OVER fortnight)::BIGINT AS deaths_14
    FROM counts
    WINDOW week AS (PARTITION BY country ORDER BY date ROWS 6 PRECEDING),
           fortnight AS (PARTITION BY country ORDER BY date ROWS 13 PRECEDING)
), year_start AS (
    -- The last 12 months end with the data, not today.
    SELECT max(date) - 365 AS year_start FROM counts
), milestones AS (
    SELECT
        country,
        min(date) FILTER (total_cases >= 100) AS reached_100_cases,
        min(date) FILTER (total_deaths >= 5) AS reached_5_deaths,
        min(date) FILTER (per_million(total_cases, population) >= 1) AS reached_1_case_per_million,
        min(date) FILTER (per_million(total_deaths, population) >= 0.1) AS reached_0_1_deaths_per_million,
        arg_min(total_deaths, date) FILTER (date >= year_start) AS deaths_before
    FROM counts, year_start
    GROUP BY country
)
SELECT
    country,
    date,
    new_cases,
    total_cases,
    new_deaths,
    total_deaths,

    only_if(new_cases IS NOT NULL, cases_7) AS weekly_cases,
    only_if(new_deaths IS NOT NULL, deaths_7) AS weekly_deaths,
    pct_growth(cases_7, lag(cases_7, 7) OVER history) AS weekly_pct_growth_cases,
    pct_growth(deaths_7, lag(deaths_7, 7) OVER history) AS weekly_pct_growth_deaths,
    only_if(new_cases IS NOT NULL, cases_14) AS biweekly_cases,
    only_if(new_deaths IS NOT NULL, deaths_14) AS biweekly_deaths,
    pct_growth(cases_14, lag(cases_14, 14) OVER history) AS biweekly_pct_growth_cases,
    pct_growth(deaths_14, lag(deaths_14, 14) OVER history) AS biweekly_pct_growth_deaths,

    per_million(new_cases, population) AS new_cases_per_million,
    per_million(new_deaths, population) AS new_deaths_per_million,
    per_million(total_cases, population) AS total_cases_per_million,
    per_million(total_deaths, population) AS total_deaths_per_million,
    per_million(weekly_cases, population) AS weekly_cases_per_million,
    per_million(weekly_deaths, population) AS weekly_deaths_per_million,
    per_million(biweekly_cases, population) AS biweekly_cases_per_million,
    per_million(biweekly_deaths, population) AS biweekly_deaths_per_million,
    per_100k(total_deaths, population) AS total_deaths_per_100k,
    per_100k(new_deaths, population) AS new_deaths_per_100k,

    cases_7 / case_days AS new_cases_7_day_avg_right,
    deaths_7 / death_days AS new_deaths_7_day_avg_right,
    per_million(new_cases_7_day_avg_right, population) AS new_cases_per_million_7_day_avg_right,
    per_million(new_deaths_7_day_avg_right, population) AS new_deaths_per_million_7_day_avg_right,
    per_100k(new_deaths_7_day_avg_right, population) AS new_deaths_per_100k_7_day_avg_right,

    100 * total_deaths / nullif(total_cases, 0) AS cfr,
    only_if(total_cases >= 100, cfr) AS cfr_100_cases,
    plausible_cfr(date, 100 * new_deaths_7_day_avg_right / nullif(lag(cases_7 / case_days, 10) OVER history, 0)) AS cfr_short_term,

    date - reached_100_cases AS days_since_100_total_cases,
    date - reached_5_deaths AS days_since_5_total_deaths,
    date - reached_1_case_per_million AS days_since_1_total_cases_per_million,
    date - reached_0_1_deaths_per_million AS days_since_0_1_total_deaths_per_million,
    only_if(population >= 5e6, days_since_100_total_cases) AS days_since_100_total_cases_and_5m_pop,

    only_if(date >= year_start, total_deaths - deaths_before) AS total_deaths_last12m,
    per_100k(total_deaths_last12m, population) AS total_deaths_per_100k_last12m,
    per_million(total_deaths_last12m, population) AS total_deaths_per_million_last12m
FROM trailing_sums
JOIN milestones USING (country)
CROSS JOIN year_start
WINDOW history AS (PARTITION BY country ORDER BY date);
