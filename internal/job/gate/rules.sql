-- The gate's rules, as Go templates that are given a judge. docs/gate.md says the same in words.
-- Throughout, s stands for an entity, m numbers a column of values, and the two make a series. t ranks a period.
-- s is a hash, since the text would be stored and compared once for each value.

{{define "load"}}
CREATE OR REPLACE TEMP TABLE gate_before AS {{.Before.Query}};
CREATE OR REPLACE TEMP TABLE gate_after AS {{.After.Query}};
{{end}}

{{define "emptied"}}
SELECT 'all', format('it has no rows, and had {:,}', count(*)) FROM ({{.Before.Query}})
HAVING count(*) > 0 AND NOT EXISTS ({{.After.Query}})
{{end}}

-- Rows that nothing tells apart are numbered in the order of their values.
{{define "columns"}}
hash({{.Series}} {{if .Repeats}} || coalesce(', row ' || nullif(row_number() OVER (
    PARTITION BY {{.Series}}, {{.Time}} ORDER BY {{range $i, $v := .Values}}{{if $i}}, {{end}}{{.SQL}}{{end}}), 1), ''){{end}}) AS s,
{{.Name}} AS name, {{.Time}} AS p {{range .Values}}, {{.SQL}} AS v{{.Number}}{{end}}
{{end}}

-- gate_changes has every value that came, went or was revised.
{{define "changes"}}
CREATE OR REPLACE TEMP TABLE gate_periods AS
SELECT p, bool_or(was) AS was, bool_or(NOT was) AS stays, row_number() OVER (ORDER BY
    {{if .TextTime}}
    regexp_extract(p, '\d{4}') NULLS FIRST,
    try_strptime(regexp_extract(p, '[A-Za-z]{3}'), '%b') NULLS FIRST,
    list_transform(regexp_extract_all(p, '\d+'), lambda digits: digits::DOUBLE),
    {{end}} p NULLS FIRST)::INTEGER AS t
FROM (SELECT DISTINCT {{.Time}} AS p, true AS was FROM ({{.Before.Query}}) UNION ALL SELECT DISTINCT {{.Time}}, false FROM ({{.After.Query}}))
GROUP BY p;

CREATE OR REPLACE TEMP VIEW gate_old AS
SELECT r.*, t FROM (SELECT {{template "columns" .}} FROM ({{.Before.Query}})) AS r JOIN gate_periods ON r.p IS NOT DISTINCT FROM gate_periods.p;
CREATE OR REPLACE TEMP VIEW gate_new AS
SELECT r.*, t FROM (SELECT {{template "columns" .}} FROM ({{.After.Query}})) AS r JOIN gate_periods ON r.p IS NOT DISTINCT FROM gate_periods.p;

CREATE OR REPLACE TEMP TABLE gate_changes AS
SELECT s, t, m, old, new FROM (
    SELECT coalesce(a.s, b.s) AS s, t,
        unnest([{{range .Values}}{{.Number}}, {{end}}]) AS m,
        unnest([{{range .Values}}a.v{{.Number}}, {{end}}]) AS old,
        unnest([{{range .Values}}b.v{{.Number}}, {{end}}]) AS new
    FROM (SELECT {{template "columns" .}} FROM ({{or .Before.Changed .Before.Query}})) AS a
    FULL JOIN (SELECT {{template "columns" .}} FROM ({{or .After.Changed .After.Query}})) AS b ON a.s = b.s AND a.p IS NOT DISTINCT FROM b.p
    JOIN gate_periods ON coalesce(a.p, b.p) IS NOT DISTINCT FROM gate_periods.p
    WHERE false {{range .Values}} OR a.v{{.Number}} IS DISTINCT FROM b.v{{.Number}}{{end}}
) WHERE old IS DISTINCT FROM new;

CREATE OR REPLACE TEMP MACRO gate_number(x) AS printf('%.7g', x::DOUBLE);
CREATE OR REPLACE TEMP MACRO gate_share(part, whole) AS format('{:,} of {:,}', part::BIGINT, whole::BIGINT);
-- The first few texts by rank.
CREATE OR REPLACE TEMP MACRO gate_examples(text, rank) AS
    array_to_string(min_by(left(text, 200), (rank, text), 3), '; ') || if(count(*) > 3, '; ...', '');
-- How many times larger one number is than the other, whichever that is.
CREATE OR REPLACE TEMP MACRO gate_times(a, b) AS if(a = 0 OR b = 0, 'inf'::DOUBLE, greatest(abs(a), abs(b)) / least(abs(a), abs(b)));
-- How far a factor is from 1. A change of sign counts as the furthest.
CREATE OR REPLACE TEMP MACRO gate_size(factor) AS if(factor > 0, greatest(factor, 1 / factor), 'inf'::DOUBLE);
{{end}}

-- gate_history describes each series as it was, and gate_losses what it lost.
-- A series is from_provider if it runs through time, and no step has computed it.
{{define "history"}}
CREATE OR REPLACE TEMP TABLE gate_history AS
SELECT s, row_count, unnest(v),
    concat_ws(', ', nullif(entity, ''), if({{len .Values}} > 1 OR entity = '', v.title, NULL)) AS name
FROM (
    SELECT s, min(name) AS entity, count(*) AS row_count, unnest([{{range .Studied}}{{$v := printf "v%d" .Number}}{
        m: {{.Number}}, title: {{.Name}}, from_provider: {{.MayBeOutlier}}, n: count({{$v}}), nonzero: count(nullif({{$v}}, 0)),
        oldest: min(if({{$v}} IS NULL, NULL, t)), newest: max(if({{$v}} IS NULL, NULL, t)),
        low: min({{$v}}), high: max({{$v}}), latest: {{if .MayBeOutlier}}arg_max({{$v}}, t){{else}}NULL::DOUBLE{{end}}
    }, {{end}}]) AS v
    FROM gate_old GROUP BY s
) WHERE v.n > 0;

-- A rolling window drops its oldest periods, and no more than it adds. One that counts days may be out by a weekend.
CREATE OR REPLACE TEMP TABLE gate_losses AS
WITH ends AS (
    SELECT min(t) FILTER (stays) AS new_start, max(t) FILTER (was) AS old_end,
        {{if .FarApart}} 10 {{else}}
        if(count(*) > 0.5 * (max(TRY_CAST(p::VARCHAR AS DATE)) - min(TRY_CAST(p::VARCHAR AS DATE))), 3, 0) {{end}} AS slack
    FROM gate_periods
), table_window AS (
    SELECT ends.*, count(*) FILTER (t > old_end) AS added, count(*) FILTER (t < new_start) AS dropped,
        if(added > 0 AND dropped <= added + slack, new_start, 0) AS start
    FROM gate_periods, ends GROUP BY new_start, old_end, slack
), counted AS (
    SELECT s, m, name, n, row_count, oldest, newest, old_end, slack,
        count(*) FILTER (new IS NULL) AS missing,
        count(*) FILTER (new IS NULL AND t >= start) AS in_window,
        count(*) FILTER (old IS NULL) AS gained,
        count(*) FILTER (t > newest) AS appended,
        min(t) FILTER (new IS NULL) AS first_lost, max(t) FILTER (new IS NULL) AS last_lost
    FROM gate_changes SEMI JOIN (FROM gate_changes WHERE new IS NULL) AS losing USING (s, m) JOIN gate_history USING (s, m), table_window
    GROUP BY ALL
), judged AS (
    SELECT *, missing = n AND gained = 0 AS vanished,
        -- Where a feed has only its newest period, a series is lost if it ends while most others go on.
        vanished AND newest = old_end AND 2 * count(*) FILTER (vanished) OVER () < (SELECT count(*) FROM gate_history) AS ended,
        appended > 0 AND first_lost = oldest AND missing <= appended + slack AS rolled
    FROM counted
), column_windows AS (
    -- Where most series of a column roll, one that has stopped loses the same periods and adds none.
    SELECT m, mode(last_lost ORDER BY last_lost) AS rolled_until
    FROM judged JOIN (SELECT m, count(*) AS series FROM gate_history GROUP BY m) USING (m)
    WHERE rolled GROUP BY m, series HAVING 2 * count(*) > series
)
SELECT *, if(ended, missing, in_window) AS lost FROM judged LEFT JOIN column_windows USING (m)
WHERE NOT rolled AND lost > 0 AND (ended OR last_lost > coalesce(rolled_until, 0));

-- The newest value that is left is the one before the last unbroken run of losses.
CREATE OR REPLACE TEMP TABLE gate_retreats AS
WITH suspects AS (FROM gate_losses WHERE last_lost = newest AND appended = 0 AND NOT vanished),
left_over AS (
    SELECT s, m, max(t) AS now_newest FROM (
        SELECT s, t, unnest([{{range .Studied}}{{.Number}}, {{end}}]) AS m, unnest([{{range .Studied}}v{{.Number}}, {{end}}]) AS v
        FROM gate_new SEMI JOIN suspects USING (s)
    ) WHERE v IS NOT NULL GROUP BY ALL
)
SELECT s, m, name, n, row_count, newest, now_newest, count(*) AS periods
FROM suspects JOIN left_over USING (s, m) JOIN gate_changes USING (s, m)
WHERE t > now_newest GROUP BY ALL;
{{end}}

{{define "any loss"}}
SELECT 'yes' WHERE EXISTS (FROM gate_losses) OR (SELECT count(old) > count(new) FROM gate_changes)
{{end}}

-- A few scattered values may go only while far more come.
-- What the rule went-back reports, or allows, does not count again here.
{{define "lost"}}
{{$share := .Limits.LostShare}}
WITH losses AS (
    SELECT l.* REPLACE (l.lost - if({{template "is retreat" .}}, r.periods, 0) AS lost)
    FROM gate_losses AS l LEFT JOIN gate_retreats AS r USING (s, m)
), totals AS (SELECT count(*) AS all_series, sum(n) AS all_values FROM gate_history)
SELECT sum(lost)::VARCHAR, format('{} values ({:.3g}%) are gone{}: {}', gate_share(sum(lost), all_values), 100 * sum(lost) / all_values,
    if(bool_or(vanished), ', and with them ' || gate_share(count(*) FILTER (vanished), all_series) || ' series', ''),
    gate_examples(name || if(vanished, '', ' lost ' || gate_share(lost, n) || coalesce(', from ' || p, '')), -lost / n))
FROM losses JOIN gate_periods ON t = first_lost, totals WHERE lost > 0 GROUP BY all_series, all_values
HAVING {{if $share}}
    sum(lost) > {{$share}} * all_values OR count(*) FILTER (vanished) > {{$share}} * all_series
{{else}}
    bool_or(vanished OR lost >= 3 AND lost > 0.1 * n) OR sum(lost) > 0.001 * all_values
    OR sum(lost) > (SELECT least(count(*), greatest(2, count(*) / 10)) FROM gate_changes WHERE old IS NULL)
{{end}}
{{end}}

-- In a series with many blanks, one more at the end is only a lost value.
{{define "is retreat"}}coalesce(r.n >= 0.9 * r.row_count OR r.periods >= 3 OR {{.Limits.BackPeriods}} > 0, false){{end}}

{{define "went-back"}}
SELECT count(*)::VARCHAR, format('the newest period went back in {} series: {}', gate_share(count(*), (SELECT count(*) FROM gate_history)),
    gate_examples(format('{} from {} to {}', name, a.p, b.p), -periods))
FROM gate_retreats AS r JOIN gate_periods AS a ON a.t = newest JOIN gate_periods AS b ON b.t = now_newest
WHERE {{template "is retreat" .}} AND periods > {{.Limits.BackPeriods}} HAVING count(*) > 0
{{end}}

-- A series or a whole column may be rescaled only if half of its revisions are large, which is cheap to count.
-- Medians are taken in memory, whatever the limit, so these are put in batches, and a very long one is sampled.
{{define "candidates"}}
{{$series := or .Limits.RescaleFactor 1.05}} {{$column := or .Limits.RescaleFactor 1.02}}
CREATE OR REPLACE TEMP VIEW gate_revised AS
SELECT *, new / old AS ratio FROM gate_changes WHERE old != 0 AND isfinite(old) AND isfinite(new);

CREATE OR REPLACE TEMP TABLE gate_candidates AS
WITH counts AS (
    SELECT s, m, count(*) AS moved, sum((size >= {{$series}})::INTEGER) AS large, sum((size >= {{$column}})::INTEGER) AS large_for_column
    FROM (SELECT s, m, gate_size(ratio) AS size FROM gate_revised) GROUP BY s, m
), candidates AS (
    SELECT false AS whole_column, s, m, name, nonzero, low = high AS flat, moved, {{$series}} AS least_size
    FROM counts JOIN gate_history USING (s, m) WHERE 2 * large >= moved
    UNION ALL
    SELECT true, 0::UBIGINT, m, 'column ' || min(title), sum(nonzero)::BIGINT, false, sum(moved)::BIGINT, {{$column}}
    FROM gate_history LEFT JOIN counts USING (s, m) GROUP BY m HAVING count(*) > 1 AND 2 * sum(large_for_column) >= sum(moved)
)
SELECT *, ceil(moved / {{.BatchValues}})::UBIGINT AS one_in,
    -- A series takes the memory of some values more, whatever its length.
    (sum(20 + least(moved, {{.BatchValues}})) OVER (ORDER BY whole_column, m, s ROWS UNBOUNDED PRECEDING) // {{.BatchValues}})::BIGINT AS batch
FROM candidates;

CREATE OR REPLACE TEMP TABLE gate_rescaled (
    whole_column BOOLEAN, s UBIGINT, m INTEGER, name VARCHAR, factor DOUBLE, size DOUBLE, largest DOUBLE
);
{{end}}

-- The factor is the median of new over old. Values agree with it only if they are close, since a change of unit is exact but for rounding.
-- A total that was corrected by one amount also moves by nearly one factor, so the factor must fit better than an amount.
{{define "fit"}}
INSERT INTO gate_rescaled
WITH batch AS (
    SELECT rowid AS id, * FROM gate_candidates WHERE batch = {{.Batch}}
), scoped AS MATERIALIZED (
    SELECT id, old, new, hash(r.s, t) % one_in = 0 AS sampled
    FROM gate_revised AS r JOIN (FROM batch WHERE NOT whole_column) USING (s, m)
    UNION ALL SELECT id, old, new, hash(r.s, t) % one_in = 0
    FROM gate_revised AS r JOIN (FROM batch WHERE whole_column) USING (m)
), factors AS (
    SELECT id, whole_column, factor, amount, gate_size(factor) AS size
    FROM (SELECT id, quantile_disc(new / old, 0.5) AS factor, quantile_disc(new - old, 0.5) AS amount FROM scoped WHERE sampled GROUP BY id)
    JOIN batch USING (id) WHERE size >= least_size
), fits AS (
    SELECT id, max(abs(old)) AS largest,
        sum((abs(new / old - factor) <= abs(factor) * least(0.02, ln(size) / if(whole_column, 10, 50)))::INTEGER) AS agree,
        sum((gate_times(new / old, 1) >= 2 AND (new / old > 1) = (factor > 1))::INTEGER) AS doubled,
        sum(abs(new - old * factor)) < sum(abs(new - old - amount)) AS beats_amount,
        3 * sum((new - old * factor) * (new - old * factor)) < sum((new - old) * (new - old)) AS explains_most
    FROM scoped JOIN factors USING (id) GROUP BY id
)
SELECT whole_column, s, m, name, factor, size, largest FROM fits JOIN factors USING (id) JOIN batch USING (id, whole_column) WHERE
        beats_amount AND agree >= 3 AND agree >= if(whole_column, 0.5, 0.8) * nonzero
        -- A large factor needs no close fit, since history may have been revised as well.
        OR beats_amount AND size >= 3 AND doubled >= 5 AND doubled >= 0.8 * nonzero
        -- Near zero a revision scatters the ratios, so in a long history it is enough that the factor explains most of the change.
        OR beats_amount AND explains_most AND size >= 1.2 AND moved >= 100 AND moved >= 0.8 * nonzero
        -- Only a part of the history changed its unit.
        OR NOT whole_column AND beats_amount AND size >= 9 AND factor > 0 AND agree >= 5 AND agree >= 0.5 * moved
        -- A series that is flat, or very short, has no shape to go by.
        OR (flat OR nonzero < 3) AND moved = nonzero AND factor > 0 AND size >= if(nonzero < 3, 500, 100)
{{end}}

-- The example of each is its largest value.
{{define "rescaled"}}
WITH examples AS (
    SELECT whole_column, name, factor, size, arg_max(gate_number(old) || ' is now ' || gate_number(new), (new, old)) AS example
    FROM (
        SELECT r.*, old, new FROM gate_revised AS v JOIN gate_rescaled AS r ON v.s = r.s AND v.m = r.m AND abs(old) = largest
        UNION ALL SELECT r.*, old, new FROM gate_revised AS v JOIN gate_rescaled AS r ON whole_column AND v.m = r.m AND abs(old) = largest
    ) GROUP BY whole_column, s, m, name, factor, size
)
SELECT (count(*) FILTER (NOT whole_column))::VARCHAR, format('history was rescaled{}: {}',
    if(bool_or(NOT whole_column), ' in ' || gate_share(count(*) FILTER (NOT whole_column), (SELECT count(*) FROM gate_history)) || ' series', ''),
    gate_examples(format('{} times {:.4g} ({})', name, factor, example), (NOT whole_column, -size))),
FROM examples HAVING count(*) > 0
{{end}}

-- A value that is new or revised is measured against the range of its series, and against the steps that it has taken.
-- Only the series that pass a cheap first test are read again for their steps.
{{define "outlier"}}
{{$leap := or .Limits.OutlierFactor 5}}
WITH suspects AS MATERIALIZED (
    SELECT c.*, name, n, low, high, greatest(-low, high) AS top
    FROM gate_changes AS c JOIN gate_history USING (s, m) ANTI JOIN gate_rescaled USING (s, m)
    WHERE from_provider AND new IS NOT NULL
        -- The next line implies this one, which spares most revisions the join.
        AND (old IS NULL OR gate_times(new, old) >= least(2, {{$leap}}) OR new * old < 0)
        AND (gate_times(new, coalesce(old, latest)) >= least(2, {{$leap}}) OR new * coalesce(old, latest) < 0)
        AND (low > 0 OR abs(new - coalesce(old, latest)) > (high - low) / 2)
), old_steps AS (
    SELECT *, lag(v) OVER series AS prior, row_number() OVER series AS i FROM (
        SELECT s, t, unnest([{{template "outlier numbers" .}}]) AS m, unnest([{{template "outlier values" .}}]) AS v
        FROM gate_old SEMI JOIN suspects USING (s)
    ) SEMI JOIN suspects USING (s, m) WHERE v IS NOT NULL WINDOW series AS (PARTITION BY s, m ORDER BY t DESC)
), habits AS (
    SELECT s, m, max(abs(v - prior)) AS widest_step, bool_and(v = round(v)) AS counts,
        max(if(v > 0 AND prior > 0, gate_times(v, prior), 'inf'::DOUBLE)) FILTER (i BETWEEN 2 AND 60) AS recent_leap
    FROM old_steps GROUP BY ALL
), neighbours AS (
    SELECT s, m, t, coalesce(lag(v) OVER series, lead(v) OVER series) AS neighbour FROM (
        SELECT s, t, unnest([{{template "outlier numbers" .}}]) AS m, unnest([{{template "outlier values" .}}]) AS v
        FROM gate_new SEMI JOIN suspects USING (s)
    ) SEMI JOIN suspects USING (s, m) WHERE v IS NOT NULL WINDOW series AS (PARTITION BY s, m ORDER BY t)
), outliers AS (
    FROM suspects JOIN habits USING (s, m) JOIN neighbours USING (s, m, t) JOIN gate_periods USING (t)
    WHERE
        -- Counts spike, so any series may pass its peak many times over, and more so from a handful.
        top > 0 AND abs(new) > greatest({{$leap}}, if(n < 3, 500, 100)) * if(counts, greatest(top, 10), top)
        -- A steady series may not leap. The step must be wide as well, since near zero any step is a leap.
        OR n >= 8 AND neighbour > 0 AND abs(new - neighbour) > 3 * widest_step AND isfinite(recent_leap)
            AND (new <= 0 OR gate_times(new, neighbour) >= greatest({{$leap}}, recent_leap ** 3))
            AND (NOT counts OR greatest(abs(new), neighbour) >= if(low > 0, 100, 10000))
        -- A series on both sides of zero has no ratios, so its range is the measure. Counts are below zero only to correct.
        OR n >= 8 AND low < 0 AND high > low AND (NOT counts OR high <= 0)
            AND greatest(new - high, low - new) > 1.5 * {{$leap}} * (high - low)
)
SELECT count(*)::VARCHAR, format('{:,} new {} far from the series: {}', count(*), if(count(*) = 1, 'value is', 'values are'),
    gate_examples(format('{} has {} in {}, and ranged from {} to {}', name, gate_number(new), p, gate_number(low), gate_number(high)),
        -gate_times(new, top)))
FROM outliers HAVING count(*) > 0
{{end}}

{{define "outlier numbers"}}{{range .Studied}}{{if .MayBeOutlier}}{{.Number}}, {{end}}{{end}} -1{{end}}
{{define "outlier values"}}{{range .Studied}}{{if .MayBeOutlier}}v{{.Number}}, {{end}}{{end}} NULL::DOUBLE{{end}}

-- A unit is compared series by series, and a dimension over the whole table.
-- Of a label only the figures count, such as the year in "2015=100", or the word "million".
{{define "redefined"}}
WITH stated AS (
    {{range $i, $m := .Meanings}}{{if $i}}UNION ALL{{end}}
    SELECT {{.Name}} AS title, {{.IsUnit}} AS is_unit, was, s, name, x, {{if .IsLabel}}
        regexp_extract_all(lower(x), '\d+|thousand|[a-z]+illion')::VARCHAR{{else}}x{{end}} AS gist
    FROM (
        {{$series := "'' AS s, '' AS name"}}{{if .IsUnit}}{{$series = printf "%s AS s, %s AS name" $.Series $.Name}}{{end}}
        SELECT DISTINCT true AS was, {{$series}}, {{.SQL}} AS x FROM ({{$.Before.Query}})
        UNION ALL SELECT DISTINCT false, {{$series}}, {{.SQL}} FROM ({{$.After.Query}})
    )
    {{end}}
), compared AS (
    SELECT title, s, is_unit, min(name) AS name,
        coalesce(list(DISTINCT gist) FILTER (was AND x IS NOT NULL), []) AS old_gists,
        coalesce(list(DISTINCT gist) FILTER (NOT was AND x IS NOT NULL), []) AS new_gists,
        coalesce(string_agg(DISTINCT x, ' and ' ORDER BY x) FILTER (was), 'nothing') AS old,
        coalesce(string_agg(DISTINCT x, ' and ' ORDER BY x) FILTER (NOT was), 'nothing') AS new
    FROM stated GROUP BY title, s, is_unit HAVING bool_or(was) AND bool_or(NOT was)
), changed AS (
    SELECT title, old, new, coalesce(' in ' || nullif(min(name), ''), '') || if(count(*) > 1, format(' and {:,} more series', count(*) - 1), '') AS place
    FROM compared
    WHERE (is_unit OR len(old_gists) = 1) AND (NOT list_has_all(old_gists, new_gists) OR len(new_gists) = 0 AND len(old_gists) > 0)
    GROUP BY title, old, new
)
SELECT count(*)::VARCHAR, gate_examples(format('{} went from "{}" to "{}"{}', title, old, new, place), title)
FROM changed HAVING count(*) > 0
{{end}}
