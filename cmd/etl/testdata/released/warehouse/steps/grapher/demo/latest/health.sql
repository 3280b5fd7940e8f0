CREATE TABLE annual AS FROM (VALUES
  ('Chad', 2000, 'female', 1.5, 'low'), ('Chad', 2001, 'female', 2.5, NULL), ('Chad', 2000, 'male', 3, 'it''s "high"'),
  ('Côte d''Ivoire', -50, 'male', 4, NULL)) AS v(country, year, sex, deaths, risk);
CREATE TABLE daily AS FROM (VALUES
  ('Peru', DATE '1969-12-31', 9007199254740993), ('Peru', DATE '2020-02-29', 7)) AS v(country, date, cases);
