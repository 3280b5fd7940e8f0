CREATE TEMP TABLE countries AS SELECT *, rate AS weighted_rate FROM garden.harmonized;

CREATE TABLE standard AS FROM with_regions(
    countries, sum := ['n'], mean := ['rate'], weighted_mean := {'weighted_rate': 'n'}, outside := ['Euro area']
);

CREATE TABLE covered AS FROM with_regions(
    countries, sum := ['n'], custom := {'Pair': {add: ['France', 'Greece']}}, min_countries := 2, outside := ['Euro area']
);
