name: shop
version: "1.0.0"
profile: shop

flags:
  send_anonymous_usage_stats: false

models:
  shop:
    +materialized: incremental
    +incremental_strategy: microbatch
    +batch_size: day
    +event_time: order_date
    +begin: "2026-06-15"
    marts:
      +materialized: table
      +incremental_strategy: null
