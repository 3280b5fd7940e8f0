SELECT harmonize(name) AS country, year, n, rate FROM step.raw
