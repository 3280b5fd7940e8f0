-- WHO's reports, as 38 daily indicators for every country and region.
-- TEMP tables and views are scratch; the SELECT at the end is the output, and is named after the step.

-- 1. Standard names. cases_deaths.countries.json maps several vessels to "International",
--    and they are summed. A check in cases_deaths.meta.yml lets no other names merge.
--    A sum of integers is a HUGEINT, which is slow to work with, so each is cast back to BIGINT.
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

-- 2. A row for every day. A day with no report adds nothing.
--    A negative count corrects earlier days, and some countries have stopped reporting:
--    both are unknown, not zero.
CREATE MACRO new_count(value, stopped) AS
    CASE WHEN value < 0 OR stopped THEN NULL ELSE coalesce(value, 0) END;

CREATE TEMP TABLE stops AS FROM (VALUES
    ('France',        DATE '2023-07-02', DATE '2023-07-02'),
    ('Germany',       DATE '2023-07-10', DATE '2023-07-10'),
    ('Spain',         DATE '2023-07-10', DATE '2023-07-10'),
    ('United States', DATE '2023-05-21', NULL)
) stops (country, cases_end, deaths_end);

CREATE TEMP VIEW daily AS
WITH days AS (
    SELECT unnest(generate_series(min(date), max(date), INTERVAL 1 DAY))::DATE AS date FROM reported
)
SELECT
    country,
    date,
    new_count(new_cases, date >= cases_end) AS new_cases,
    new_count(new_deaths, date >= deaths_end) AS new_deaths,
    total_cases AS reported_cases,
    total_deaths AS reported_deaths
FROM (SELECT DISTINCT country FROM reported)
CROSS JOIN days
LEFT JOIN reported USING (country, date)
LEFT JOIN stops USING (country);

-- 3. The people whom WHO's counts cover. Where the World Bank has no figure, or one for other
--    territory, cases_deaths.populations.csv has it, with its source. The vessels have none.
CREATE TEMP TABLE people AS
SELECT country, coalesce(covered.population, standard.population)::BIGINT AS population
FROM with_population((SELECT DISTINCT country FROM reported), year := 2022) standard
LEFT JOIN step.populations covered USING (country);

-- 4. Each country's own sums over time, so that a region can leave out the members whose value is
--    unknown. A day with no report keeps the last totals. A trailing sum or mean may lack
--    one day, and no more.
CREATE MACRO only_if(condition, value) AS CASE WHEN condition THEN value END;

CREATE TEMP TABLE last_year AS
-- The last 12 months end with the data, not today. WHO repeats the total of a country that has
-- stopped reporting, so no change in it means no deaths only if the country sent a figure.
WITH span AS (SELECT max(date) - 365 AS year_start FROM reported)
SELECT
    country,
    year_start,
    coalesce(arg_max(total_deaths, date) FILTER (date <= year_start), arg_min(total_deaths, date)) AS deaths_before
FROM reported
LEFT JOIN stops USING (country)
CROSS JOIN span
GROUP BY ALL
HAVING bool_or(date > year_start AND new_deaths IS NOT NULL AND coalesce(date < deaths_end, true));

CREATE TEMP VIEW countries AS
WITH trailing_sums AS (
    SELECT
        *,
        last_value(reported_cases IGNORE NULLS) OVER so_far AS total_cases,
        last_value(reported_deaths IGNORE NULLS) OVER so_far AS total_deaths,
        count(new_cases) OVER week AS case_days,
        count(new_deaths) OVER week AS death_days,
        only_if(case_days >= 6, sum(new_cases) OVER week)::BIGINT AS cases_7,
        only_if(death_days >= 6, sum(new_deaths) OVER week)::BIGINT AS deaths_7,
        only_if(count(new_cases) OVER fortnight >= 13, sum(new_cases) OVER fortnight)::BIGINT AS cases_14,
        only_if(count(new_deaths) OVER fortnight >= 13, sum(new_deaths) OVER fortnight)::BIGINT AS deaths_14
    FROM daily
    WINDOW so_far AS (PARTITION BY country ORDER BY date ROWS UNBOUNDED PRECEDING),
           week AS (PARTITION BY country ORDER BY date ROWS 6 PRECEDING),
           fortnight AS (PARTITION BY country ORDER BY date ROWS 13 PRECEDING)
)
SELECT
    country, date, population, new_cases, new_deaths, total_cases, total_deaths, cases_7, deaths_7, cases_14, deaths_14,
    only_if(new_cases IS NOT NULL, cases_7) AS weekly_cases,
    only_if(new_deaths IS NOT NULL, deaths_7) AS weekly_deaths,
    only_if(new_cases IS NOT NULL, cases_14) AS biweekly_cases,
    only_if(new_deaths IS NOT NULL, deaths_14) AS biweekly_deaths,
    cases_7 / case_days AS mean_cases,
    deaths_7 / death_days AS mean_deaths,
    lag(cases_7, 7) OVER history AS cases_7_before,
    lag(deaths_7, 7) OVER history AS deaths_7_before,
    lag(cases_14, 14) OVER history AS cases_14_before,
    lag(deaths_14, 14) OVER history AS deaths_14_before,
    lag(cases_7 / case_days, 10) OVER history AS mean_cases_before,
    only_if(date >= year_start AND total_deaths >= deaths_before, total_deaths - deaths_before) AS deaths_12m
FROM trailing_sums
JOIN people USING (country)
LEFT JOIN last_year USING (country)
WINDOW history AS (PARTITION BY country ORDER BY date);

-- 5. Continents, income groups, the EU and the world. Every rate and growth is a ratio, which counts
--    the members that have both of its parts: one that stops reporting takes its people with it.
CREATE TEMP VIEW places AS
SELECT
    country,
    date,
    COLUMNS('^((new|total|weekly|biweekly)_(cases|deaths)|deaths_12m|population)$')::BIGINT,
    COLUMNS('^mean_(cases|deaths)$|_rate$|_growth$|fatality$')
FROM with_regions(
    countries,
    by := ['date'],
    sum := ['new_cases', 'new_deaths', 'total_cases', 'total_deaths', 'weekly_cases', 'weekly_deaths',
            'biweekly_cases', 'biweekly_deaths', 'mean_cases', 'mean_deaths', 'deaths_12m', 'population'],
    ratio := {
        'new_cases_rate': ['new_cases', 'population'],
        'new_deaths_rate': ['new_deaths', 'population'],
        'total_cases_rate': ['total_cases', 'population'],
        'total_deaths_rate': ['total_deaths', 'population'],
        'weekly_cases_rate': ['weekly_cases', 'population'],
        'weekly_deaths_rate': ['weekly_deaths', 'population'],
        'biweekly_cases_rate': ['biweekly_cases', 'population'],
        'biweekly_deaths_rate': ['biweekly_deaths', 'population'],
        'mean_cases_rate': ['mean_cases', 'population'],
        'mean_deaths_rate': ['mean_deaths', 'population'],
        'deaths_12m_rate': ['deaths_12m', 'population'],
        'cases_7_growth': ['cases_7', 'cases_7_before'],
        'deaths_7_growth': ['deaths_7', 'deaths_7_before'],
        'cases_14_growth': ['cases_14', 'cases_14_before'],
        'deaths_14_growth': ['deaths_14', 'deaths_14_before'],
        'fatality': ['total_deaths', 'total_cases'],
        'recent_fatality': ['mean_deaths', 'mean_cases_before']
    },
    custom := {
        'World': {add: ['International']},
        'Asia excl. China': {add: ['Asia'], remove: ['China']},
        'World excl. China': {add: ['World'], remove: ['China']},
        'World excl. China and South Korea': {add: ['World'], remove: ['China', 'South Korea']},
        'World excl. China, South Korea, Japan and Singapore':
            {add: ['World'], remove: ['China', 'South Korea', 'Japan', 'Singapore']}
    }
);

-- 6. The indicators.
CREATE MACRO pct_growth(factor) AS round(100 * (factor - 1), 1);

WITH milestones AS (
    SELECT
        *,
        min(date) FILTER (total_cases >= 100) OVER place AS reached_100_cases,
        min(date) FILTER (total_deaths >= 5) OVER place AS reached_5_deaths,
        min(date) FILTER (1e6 * total_cases_rate >= 1) OVER place AS reached_1_case_per_million,
        min(date) FILTER (1e6 * total_deaths_rate >= 0.1) OVER place AS reached_0_1_deaths_per_million
    FROM places
    WINDOW place AS (PARTITION BY country)
)
SELECT
    country,
    date,
    new_cases,
    total_cases,
    new_deaths,
    total_deaths,

    weekly_cases,
    weekly_deaths,
    pct_growth(cases_7_growth) AS weekly_pct_growth_cases,
    pct_growth(deaths_7_growth) AS weekly_pct_growth_deaths,
    biweekly_cases,
    biweekly_deaths,
    pct_growth(cases_14_growth) AS biweekly_pct_growth_cases,
    pct_growth(deaths_14_growth) AS biweekly_pct_growth_deaths,

    1e6 * new_cases_rate AS new_cases_per_million,
    1e6 * new_deaths_rate AS new_deaths_per_million,
    1e6 * total_cases_rate AS total_cases_per_million,
    1e6 * total_deaths_rate AS total_deaths_per_million,
    1e6 * weekly_cases_rate AS weekly_cases_per_million,
    1e6 * weekly_deaths_rate AS weekly_deaths_per_million,
    1e6 * biweekly_cases_rate AS biweekly_cases_per_million,
    1e6 * biweekly_deaths_rate AS biweekly_deaths_per_million,
    1e5 * total_deaths_rate AS total_deaths_per_100k,
    1e5 * new_deaths_rate AS new_deaths_per_100k,

    mean_cases AS new_cases_7_day_avg_right,
    mean_deaths AS new_deaths_7_day_avg_right,
    1e6 * mean_cases_rate AS new_cases_per_million_7_day_avg_right,
    1e6 * mean_deaths_rate AS new_deaths_per_million_7_day_avg_right,
    1e5 * mean_deaths_rate AS new_deaths_per_100k_7_day_avg_right,

    100 * fatality AS cfr,
    only_if(total_cases >= 100, cfr) AS cfr_100_cases,
    only_if(date >= DATE '2020-09-01' AND 100 * recent_fatality BETWEEN 0 AND 10, 100 * recent_fatality) AS cfr_short_term,

    date - reached_100_cases AS days_since_100_total_cases,
    date - reached_5_deaths AS days_since_5_total_deaths,
    date - reached_1_case_per_million AS days_since_1_total_cases_per_million,
    date - reached_0_1_deaths_per_million AS days_since_0_1_total_deaths_per_million,
    only_if(population >= 5e6, days_since_100_total_cases) AS days_since_100_total_cases_and_5m_pop,

    deaths_12m AS total_deaths_last12m,
    1e5 * deaths_12m_rate AS total_deaths_per_100k_last12m,
    1e6 * deaths_12m_rate AS total_deaths_per_million_last12m
FROM milestones;
