-- The rules for history that has changed throughout, but by no one factor. They use the tables and names of rules.sql.

-- gate_overhauls has each series in which half of the values were revised, and gate_rewrites says what happened to it.
-- A series gets one verdict, the most exact that fits, so that one fault is reported once and hides no other.
{{define "rewrites"}}
CREATE OR REPLACE TEMP TABLE gate_overhauls AS
SELECT s, m, name, nonzero, min(old) AS lowest, max(old) AS highest,
    -- An export that cuts numbers at the decimal mark leaves each value near what it was.
    bool_and(new IN (floor(old), ceil(old))) AND sum(abs(new - old)) > 0.001 * sum(abs(old)) AS rounded,
    arg_max(old, t) AS last_old, arg_max(new, t) AS last_new
FROM gate_revised JOIN gate_history USING (s, m)
ANTI JOIN gate_rescaled USING (s, m) ANTI JOIN (FROM gate_rescaled WHERE whole_column) AS rescaled_columns USING (m)
WHERE from_provider AND nonzero >= 8
GROUP BY s, m, name, nonzero HAVING count(*) >= 0.5 * nonzero;

CREATE OR REPLACE TEMP TABLE gate_rewrites AS
WITH measured AS MATERIALIZED (
    SELECT s, m,
        -- A move must be wide beside the series' range too, since near zero any revision is a large factor.
        sum((abs(new - old) > (highest - lowest) / 4 AND gate_size(ratio) >= greatest(1.2, {{.Limits.RescaleFactor}}))::INTEGER) AS moved_far,
        -- A slip pushes only one value off the end, so the lowest or the highest turns up again. Only such series are sorted.
        bool_or(new IN (lowest, highest)) AS may_have_slipped
    FROM gate_revised JOIN gate_overhauls USING (s, m) GROUP BY s, m
), neighbours AS (
    -- When headings slip by one column, each value moves to the next period, which in a smooth series looks like a small revision.
    SELECT s, m, old, new, new = lag(old) OVER series AS later, new = lead(old) OVER series AS earlier
    FROM gate_changes SEMI JOIN (FROM measured WHERE may_have_slipped) AS suspects USING (s, m)
    WINDOW series AS (PARTITION BY s, m ORDER BY t)
), slips AS (
    SELECT s, m, if(count_if(later) > count_if(earlier), 'later', 'earlier') AS direction
    FROM neighbours WHERE old IS NOT NULL AND new IS NOT NULL GROUP BY s, m
    HAVING greatest(count_if(later), count_if(earlier)) >= 0.8 * count(*)
        -- A short cycle matches its neighbours by chance, and so does a straight line, such as row numbers, that moves by one step.
        AND count(DISTINCT old) >= 6 AND count(DISTINCT gate_number(new - old)) >= 3
)
SELECT s, m, name, nonzero, moved_far, direction, gate_number(last_old) || ' is now ' || gate_number(last_new) AS example,
    CASE WHEN direction IS NOT NULL THEN 'shifted'
        WHEN rounded THEN 'rounded'
        WHEN highest > lowest AND moved_far >= 0.8 * nonzero THEN 'rewritten' END AS verdict
FROM gate_overhauls JOIN measured USING (s, m) LEFT JOIN slips USING (s, m) WHERE verdict IS NOT NULL;
{{end}}

{{define "shifted"}}
SELECT count(*)::VARCHAR, format('history was shifted in {} series: {}', gate_share(count(*), (SELECT count(*) FROM gate_history)),
    gate_examples(format('{} has its old values one period {}', name, direction), -nonzero))
FROM gate_rewrites WHERE verdict = 'shifted' HAVING count(*) > 0
{{end}}

{{define "rounded"}}
SELECT count(*)::VARCHAR, format('history lost its decimals in {} series: {}', gate_share(count(*), (SELECT count(*) FROM gate_history)),
    gate_examples(format('{} ({})', name, example), -nonzero))
FROM gate_rewrites WHERE verdict = 'rounded' HAVING count(*) > 0
{{end}}

-- Nearly all of a series can move far, as when a rate is inverted or two countries change places.
-- Producers now and then redraw a few regions of a large table, so a few series count only if one has taken another's values.
{{define "rewritten"}}
WITH rewritten AS (
    SELECT *, count(*) OVER () > least(100, 0.05 * (SELECT count(*) FROM gate_history)) AS many
    FROM gate_rewrites WHERE verdict = 'rewritten'
), few AS MATERIALIZED (
    SELECT s, m, name, nonzero, t, old, new FROM gate_revised JOIN (FROM rewritten WHERE NOT many) USING (s, m)
), takers AS (
    SELECT s, m, min(giver) AS giver FROM (
        SELECT a.s, a.m, b.name AS giver FROM few AS a JOIN few AS b USING (t)
        WHERE abs(a.new - b.old) <= 0.02 * abs(b.old) GROUP BY a.s, a.m, a.nonzero, b.s, b.m, b.name HAVING count(*) >= 0.8 * a.nonzero
    ) GROUP BY s, m
)
SELECT count(*)::VARCHAR, format('history was rewritten in {} series: {}', gate_share(count(*), (SELECT count(*) FROM gate_history)),
    gate_examples(
        coalesce(name || ' has the old values of ' || giver, format('{} in {} values ({})', name, gate_share(moved_far, nonzero), example)),
        (giver IS NULL, -moved_far / nonzero)))
FROM rewritten LEFT JOIN takers USING (s, m) HAVING bool_or(many OR giver IS NOT NULL)
{{end}}
