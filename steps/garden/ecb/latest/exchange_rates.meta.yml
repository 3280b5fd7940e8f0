dataset:
  title: Euro reference exchange rates
  update_period_days: 1

definitions:
  common:
    processing_level: minor

tables:
  exchange_rates:
    primary_key: [entity, date]
    checks:
      - name: rates are positive
        sql: SELECT * FROM exchange_rates WHERE per_euro <= 0
    variables:
      per_euro:
        title: Value of one euro
        unit: units of the currency
        short_unit: ""
        description_short: How much of the currency one euro buys, at the ECB's daily reference rate.
      in_euros:
        title: Value in euros
        unit: euros
        short_unit: €
        description_short: How many euros one unit of the currency buys, at the ECB's daily reference rate.
      status: {role: status, title: Status}
      time_period: {role: period}
