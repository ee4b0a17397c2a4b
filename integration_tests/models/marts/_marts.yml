models:
  - name: revenue_report
    description: What the revenue dashboard reads.
    columns:
      - name: trend_cents
        data_tests: [not_null]
