-- Fifty years of months for 200 series, with gaps. Dividing by a prime fills every digit of a float.
SELECT
    'c' || i // 600 AS country,
    (DATE '1970-01-01' + to_months((i % 600)::INT))::DATE AS date,
    CASE WHEN i % 37 > 1 THEN (i * 7919 % 100003 + 1) / 997 END AS x,
    (i * 104729 % 100019 + 1) / 1009 AS y
FROM range(120000) AS numbers(i)
