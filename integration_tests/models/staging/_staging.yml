sources:
  - name: raw
    tables:
      - name: orders
        description: Orders as the shop's loader delivers them, corrections included.
        config:
          event_time: ordered_at
          loaded_at_field: loaded_at

models:
  - name: orders
    description: One row for each order that was not cancelled.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
