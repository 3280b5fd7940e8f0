dataset:
  title: COVID-19 confirmed cases and deaths
  description: |-
    Daily confirmed COVID-19 cases and deaths as reported to the World Health Organization, for
    countries, continents, income groups and the world, with rates, trailing sums and growth.
  update_period_days: 7

# Each release moves the start of the last 12 months, which restates these and ends some of their series.
gate:
  ignore_columns: [total_deaths_last12m, total_deaths_per_100k_last12m, total_deaths_per_million_last12m]

# The sources of cases_deaths.populations.csv. Johns Hopkins University also found that WHO's counts for China
# include Hong Kong, Macao and Taiwan: https://github.com/CSSEGISandData/COVID-19/issues/6576
side_tables:
  populations:
    origins:
      - producer: United Nations
        title: World Population Prospects 2024
        description: >-
          Mid-2022 populations of 18 territories and Taiwan, from the Population Division's R package wpp2024
          (github.com/PPgp/wpp2024 at 2da7768a). Each is its population at the end of 2024 (popprojMed), less
          the changes of 2024 and 2023 and half that of 2022 (PopChangeprojMed, PopChange).
        citation_full: United Nations, Department of Economic and Social Affairs, Population Division (2024). World Population Prospects 2024.
        url_main: https://population.un.org/wpp
        date_published: 2024-07-11
        license: {name: CC BY 3.0 IGO}
      - producer: INSEE
        title: Population of metropolitan France in the census of 2022
        description: As several published analyses of INSEE's tables quote it.
        url_main: https://www.insee.fr/fr/statistiques/8581709?geo=METRO-1
      - producer: Our World in Data
        title: Populations of Cyprus, Pitcairn and the Vatican in 2021
        description: >-
          From scripts/input/un/population_latest.csv of its COVID-19 dataset, as copied in
          github.com/skmansoorpro/covid-19-data at 80cc0cb2. That credits Eurostat (tps00001) for Cyprus, BBC News
          (bbc.com/news/uk-56923016) for Pitcairn, and the UN's World Population Prospects for the Vatican.
        url_main: https://github.com/owid/covid-19-data

definitions:
  # Applies to every column that does not set the key itself.
  common:
    processing_level: major
    description_key:
      - Confirmed counts are lower than the true ones, because not everyone is tested and not every cause of death is established.
      - A date is that of the report, which can be days or weeks after the infection or death. Many countries report once a week.
      - A day without a report counts as zero. A negative count corrects earlier reports, and is left empty.
      - A region's count is that of the members whose count is known, and its rates and growth cover those members alone.

  # Phrases, used as {definitions.name}.
  per_million: per million people of the 2022 population
  per_100k: per 100,000 people of the 2022 population
  week: in the 7 days up to and including this one
  fortnight: in the 14 days up to and including this one
  average: averaged over the 7 days up to and including this one
  last_12m: since the start of the data's last 12 months, where any figure was reported in them
  before: Earlier days are negative.

  # Units, merged into a column with <<.
  units:
    cases: &cases {unit: cases, short_unit: ""}
    deaths: &deaths {unit: deaths, short_unit: ""}
    cases_per_million: &cases_per_million {unit: cases per million people, short_unit: ""}
    deaths_per_million: &deaths_per_million {unit: deaths per million people, short_unit: ""}
    deaths_per_100k: &deaths_per_100k {unit: "deaths per 100,000 people", short_unit: ""}
    percent: &percent {unit: "%", short_unit: "%"}
    days: &days {unit: days, short_unit: ""}

tables:
  cases_deaths:
    primary_key: [country, date]
    checks:
      - name: only vessels share a name
        sql: |
          SELECT harmonize(country) AS name, date_reported, count(*) AS reports
          FROM meadow.cases_deaths
          GROUP BY 1, 2
          HAVING reports > 1 AND name <> 'International'
      - name: each population beside the step is for one country
        sql: |
          SELECT country FROM step.populations
          GROUP BY country
          HAVING count(*) > 1 OR country NOT IN (SELECT name FROM garden.regions)
    variables:
      # Cases
      new_cases:
        <<: *cases
        title: Daily new confirmed cases
        description_short: Confirmed cases reported on this day.
      new_cases_7_day_avg_right:
        <<: *cases
        title: Daily new confirmed cases (7-day average)
        description_short: Confirmed cases a day, {definitions.average}.
      total_cases:
        <<: *cases
        title: Total confirmed cases
        description_short: All confirmed cases reported up to this day.
      new_cases_per_million:
        <<: *cases_per_million
        title: Daily new confirmed cases per million people
        description_short: Confirmed cases reported on this day, {definitions.per_million}.
      new_cases_per_million_7_day_avg_right:
        <<: *cases_per_million
        title: Daily new confirmed cases per million people (7-day average)
        description_short: Confirmed cases a day, {definitions.per_million}, {definitions.average}.
      total_cases_per_million:
        <<: *cases_per_million
        title: Total confirmed cases per million people
        description_short: All confirmed cases reported up to this day, {definitions.per_million}.
      weekly_cases:
        <<: *cases
        title: Weekly confirmed cases
        description_short: Confirmed cases reported {definitions.week}.
      weekly_cases_per_million:
        <<: *cases_per_million
        title: Weekly confirmed cases per million people
        description_short: Confirmed cases reported {definitions.week}, {definitions.per_million}.
      weekly_pct_growth_cases:
        <<: *percent
        title: Weekly growth of confirmed cases
        description_short: Change in the confirmed cases {definitions.week}, against the 7 days before.
      biweekly_cases:
        <<: *cases
        title: Biweekly confirmed cases
        description_short: Confirmed cases reported {definitions.fortnight}.
      biweekly_cases_per_million:
        <<: *cases_per_million
        title: Biweekly confirmed cases per million people
        description_short: Confirmed cases reported {definitions.fortnight}, {definitions.per_million}.
      biweekly_pct_growth_cases:
        <<: *percent
        title: Biweekly growth of confirmed cases
        description_short: Change in the confirmed cases {definitions.fortnight}, against the 14 days before.

      # Deaths
      new_deaths:
        <<: *deaths
        title: Daily new confirmed deaths
        description_short: Confirmed deaths reported on this day.
      new_deaths_7_day_avg_right:
        <<: *deaths
        title: Daily new confirmed deaths (7-day average)
        description_short: Confirmed deaths a day, {definitions.average}.
      total_deaths:
        <<: *deaths
        title: Total confirmed deaths
        description_short: All confirmed deaths reported up to this day.
      total_deaths_last12m:
        <<: *deaths
        title: Total confirmed deaths in the last 12 months
        description_short: Confirmed deaths reported {definitions.last_12m}.
      new_deaths_per_million:
        <<: *deaths_per_million
        title: Daily new confirmed deaths per million people
        description_short: Confirmed deaths reported on this day, {definitions.per_million}.
      new_deaths_per_million_7_day_avg_right:
        <<: *deaths_per_million
        title: Daily new confirmed deaths per million people (7-day average)
        description_short: Confirmed deaths a day, {definitions.per_million}, {definitions.average}.
      total_deaths_per_million:
        <<: *deaths_per_million
        title: Total confirmed deaths per million people
        description_short: All confirmed deaths reported up to this day, {definitions.per_million}.
      total_deaths_per_million_last12m:
        <<: *deaths_per_million
        title: Total confirmed deaths per million people in the last 12 months
        description_short: Confirmed deaths reported {definitions.last_12m}, {definitions.per_million}.
      new_deaths_per_100k:
        <<: *deaths_per_100k
        title: Daily new confirmed deaths per 100,000 people
        description_short: Confirmed deaths reported on this day, {definitions.per_100k}.
      new_deaths_per_100k_7_day_avg_right:
        <<: *deaths_per_100k
        title: Daily new confirmed deaths per 100,000 people (7-day average)
        description_short: Confirmed deaths a day, {definitions.per_100k}, {definitions.average}.
      total_deaths_per_100k:
        <<: *deaths_per_100k
        title: Total confirmed deaths per 100,000 people
        description_short: All confirmed deaths reported up to this day, {definitions.per_100k}.
      total_deaths_per_100k_last12m:
        <<: *deaths_per_100k
        title: Total confirmed deaths per 100,000 people in the last 12 months
        description_short: Confirmed deaths reported {definitions.last_12m}, {definitions.per_100k}.
      weekly_deaths:
        <<: *deaths
        title: Weekly confirmed deaths
        description_short: Confirmed deaths reported {definitions.week}.
      weekly_deaths_per_million:
        <<: *deaths_per_million
        title: Weekly confirmed deaths per million people
        description_short: Confirmed deaths reported {definitions.week}, {definitions.per_million}.
      weekly_pct_growth_deaths:
        <<: *percent
        title: Weekly growth of confirmed deaths
        description_short: Change in the confirmed deaths {definitions.week}, against the 7 days before.
      biweekly_deaths:
        <<: *deaths
        title: Biweekly confirmed deaths
        description_short: Confirmed deaths reported {definitions.fortnight}.
      biweekly_deaths_per_million:
        <<: *deaths_per_million
        title: Biweekly confirmed deaths per million people
        description_short: Confirmed deaths reported {definitions.fortnight}, {definitions.per_million}.
      biweekly_pct_growth_deaths:
        <<: *percent
        title: Biweekly growth of confirmed deaths
        description_short: Change in the confirmed deaths {definitions.fortnight}, against the 14 days before.

      # Deaths per case
      cfr:
        <<: *percent
        title: Case fatality rate
        description_short: Total confirmed deaths as a share of total confirmed cases. It overstates the risk of dying where many infections go untested.
      cfr_100_cases:
        <<: *percent
        title: Case fatality rate from the 100th case
        description_short: The case fatality rate, on days with at least 100 confirmed cases in total.
      cfr_short_term:
        <<: *percent
        title: Short-term case fatality rate
        description_short: The 7-day average of deaths as a share of the 7-day average of cases 10 days earlier. Given from September 2020, where it is between 0% and 10%.

      # Time axes that line outbreaks up
      days_since_100_total_cases:
        <<: *days
        title: Days since the 100th confirmed case
        description_short: Days since total confirmed cases first reached 100. {definitions.before}
      days_since_100_total_cases_and_5m_pop:
        <<: *days
        title: Days since the 100th confirmed case (5 million people or more)
        description_short: Days since total confirmed cases first reached 100, for places of at least 5 million people. {definitions.before}
      days_since_5_total_deaths:
        <<: *days
        title: Days since the 5th confirmed death
        description_short: Days since total confirmed deaths first reached 5. {definitions.before}
      days_since_1_total_cases_per_million:
        <<: *days
        title: Days since 1 confirmed case per million people
        description_short: Days since total confirmed cases first reached 1 per million people. {definitions.before}
      days_since_0_1_total_deaths_per_million:
        <<: *days
        title: Days since 0.1 confirmed deaths per million people
        description_short: Days since total confirmed deaths first reached 0.1 per million people. {definitions.before}
