{{ config(meta={'zhao': {'lookback': 6}}) }}

with rolled as (
    select order_date, sum(revenue_cents) over (order by order_date
        range between interval '6 days' preceding and current row) as revenue_7d_cents
    from {{ dbt_cascade.wref('daily_revenue') }}
)
select * from rolled where {{ dbt_cascade.in_batch() }}
