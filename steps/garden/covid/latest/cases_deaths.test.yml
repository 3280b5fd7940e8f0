# Run by 'etl test covid'. Every number here is made up, so that the answers can be worked out by hand.
tests:
  - name: vessels are summed as International
    given:
      meadow.cases_deaths: |
        country,date_reported,new_cases,cumulative_cases,new_deaths,cumulative_deaths
        International commercial vessel,2020-03-01,2,2,0,0
        International conveyance (Diamond Princess),2020-03-01,700,705,6,6
        Viet Nam,2020-03-01,1,16,0,0
      garden.population: &population
        - {country: France, year: 2022, population: 60000000}
        - {country: Kenya, year: 2022, population: 50000000}
        - {country: Norway, year: 2022, population: 5000000}
    expect:
      reported:
        - {country: International, new_cases: 702, total_cases: 707}
        - {country: Vietnam, new_cases: 1, total_cases: 16}

  - name: a day with no report adds nothing, and a correction is unknown
    given:
      meadow.cases_deaths: |
        country,date_reported,new_cases,cumulative_cases,new_deaths,cumulative_deaths
        Kenya,2021-01-01,10,10,0,0
        Kenya,2021-01-03,-3,7,0,0
      garden.population: *population
    expect:
      cases_deaths:
        where: country = 'Kenya'
        rows: |
          date,new_cases,total_cases
          2021-01-01,10,10
          2021-01-02,0,10
          2021-01-03,,7

  - name: a country that stops reporting takes its people out of the world's rate
    given:
      meadow.cases_deaths: |
        country,date_reported,new_cases,cumulative_cases,new_deaths,cumulative_deaths
        France,2023-07-01,600,6000,0,60
        France,2023-07-02,0,6000,0,60
        Norway,2023-07-01,50,450,0,5
        Norway,2023-07-02,50,500,0,5
      garden.population: *population
      step.populations: []  # which has another figure for France
    expect:
      cases_deaths:
        where: country IN ('France', 'World')
        rows: |
          country,date,new_cases,new_cases_per_million,total_cases
          France,2023-07-01,600,10,6000
          France,2023-07-02,,,6000
          World,2023-07-01,650,10,6450
          World,2023-07-02,50,10,6500

  - name: a weekly sum needs six of its seven days
    given:
      meadow.cases_deaths: |
        country,date_reported,new_cases,cumulative_cases,new_deaths,cumulative_deaths
        Kenya,2021-01-01,60,60,3,3
        Kenya,2021-01-08,140,200,1,4
      garden.population: *population
    expect:
      cases_deaths:
        where: country = 'Kenya' AND date >= '2021-01-05'
        tolerance: 0.01
        rows: |
          date,weekly_cases,new_cases_7_day_avg_right,cfr
          2021-01-05,,,5
          2021-01-06,60,10,5
          2021-01-07,60,8.57,5
          2021-01-08,140,20,2

  - name: an unknown country stops the step
    given:
      meadow.cases_deaths: |
        country,date_reported,new_cases,cumulative_cases,new_deaths,cumulative_deaths
        Atlantis,2021-01-01,1,1,0,0
      garden.population: *population
    error: Atlantis

  - name: two spellings of one country are not added up
    given:
      meadow.cases_deaths: |
        country,date_reported,new_cases,cumulative_cases,new_deaths,cumulative_deaths
        Norway,2021-01-01,1,1,0,0
        NOR,2021-01-01,1,1,0,0
      garden.population: *population
    error: only vessels share a name
