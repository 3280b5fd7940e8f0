-- The queries that compare two tables, as Go templates. Each is given a comparison of type tables.

{{define "added"}}
SELECT count(*) FROM (FROM {{.After}} EXCEPT ALL FROM {{.Before}})
{{end}}

-- The sides are joined once, and only the rows that differ are kept for a closer look.
{{define "delta"}}
CREATE OR REPLACE TEMP TABLE delta AS
SELECT old.here IS NULL AS added
    {{range .Key}}, new.{{.Alias}}{{end}}
    {{range .Values}}, old.{{.Alias}} AS old_{{.Alias}}, new.{{.Alias}} AS new_{{.Alias}}{{end}}
FROM {{.After}} AS new LEFT JOIN {{.Before}} AS old
    ON {{range $i, $k := .Key}}{{if $i}} AND {{end}}old.{{.Alias}} IS NOT DISTINCT FROM new.{{.Alias}}{{end}}
WHERE added {{range .Values}} OR {{template "revised" .}}{{end}}
{{end}}

-- The rows added and revised, and then for each column the values revised, filled and emptied.
-- With many columns, count_if is quicker than FILTER.
{{define "totals"}}
SELECT coalesce(COLUMNS(*), 0)::BIGINT FROM (SELECT (SELECT count(*) FROM delta WHERE added), count(*)
    {{range .Values}},
    count_if({{template "revised" .}}),
    count_if(old_{{.Alias}} IS NULL AND new_{{.Alias}} IS NOT NULL),
    count_if(old_{{.Alias}} IS NOT NULL AND new_{{.Alias}} IS NULL)
    {{end}}
FROM delta WHERE NOT added)
{{end}}

-- Numbers rank by how far they moved, with a null as zero. Other values come in the order of their keys.
-- Only the rows that are shown are turned into text.
{{define "largest"}}
{{$c := .Column.Alias}}
SELECT old_{{$c}}::VARCHAR, new_{{$c}}::VARCHAR {{range .Key}}, {{.Alias}}::VARCHAR{{end}}
FROM (FROM delta WHERE NOT added AND {{template "revised" .Column}} ORDER BY {{template "rank" .}} LIMIT {{.Limit}}) AS delta
ORDER BY {{template "rank" .}}
{{end}}

{{define "rank"}}
{{$c := .Column.Alias}}
{{if .Column.Number}}abs(coalesce(new_{{$c}}::DOUBLE, 0) - coalesce(old_{{$c}}::DOUBLE, 0)) DESC, {{end}}
{{range $i, $k := .Key}}{{if $i}}, {{end}}delta.{{.Alias}}{{end}}
{{end}}

-- The values of a column that only After has, in order.
{{define "came"}}
{{$c := .Column.Alias}}
SELECT {{$c}}::VARCHAR FROM (SELECT DISTINCT {{$c}} FROM {{.After}} EXCEPT SELECT DISTINCT {{$c}} FROM {{.Before}}) AS v
WHERE {{$c}} IS NOT NULL ORDER BY v.{{$c}}
{{end}}

-- This one is given a column, and says whether its value counts as revised.
{{define "revised"}}
(old_{{.Alias}} IS DISTINCT FROM new_{{.Alias}}
{{- if and .Number (or .Absolute .Relative)}}
    {{$gap := printf "abs(old_%s::DOUBLE - new_%[1]s::DOUBLE)" .Alias}}
    AND NOT coalesce(isfinite({{$gap}}) AND {{$gap}} <= greatest(
        {{printf "%.17e" .Absolute}}, {{printf "%.17e" .Relative}} * abs(old_{{.Alias}}::DOUBLE)), false)
{{- end}})
{{end}}
