models:
  - name: daily_revenue
    description: Orders and revenue for each day.
    columns:
      - name: order_date
        data_tests: [unique]
  - name: revenue_7d
    description: Revenue over the day and the six before it.
    columns:
      - name: order_date
        data_tests: [unique]
  - name: revenue_trend
    description: The trailing week, averaged over two days on either side.
    columns:
      - name: order_date
        data_tests: [unique]
