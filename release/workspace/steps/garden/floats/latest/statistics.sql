-- These tables may differ between architectures in their last digits.
CREATE TABLE powers AS SELECT country, date, pow(x, y / 50) AS power, exp(x / 10) AS exponential FROM garden.numbers;
CREATE TABLE logarithms AS SELECT country, date, ln(x) AS natural_log, log10(x) AS common_log FROM garden.numbers;
CREATE TABLE spreads AS SELECT country, stddev(x ORDER BY x) AS deviation FROM garden.numbers GROUP BY ALL;
CREATE TABLE correlations AS SELECT country, corr(x, y ORDER BY x, y) AS correlation FROM garden.numbers GROUP BY ALL;
CREATE TABLE quantiles AS SELECT country, median(x) AS middle, quantile_cont(x, 0.3) AS low FROM garden.numbers GROUP BY ALL;
CREATE TABLE integer_means AS SELECT date, avg((x * 1e14)::BIGINT) AS mean FROM garden.numbers GROUP BY ALL;
