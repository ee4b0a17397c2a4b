{{ config(meta={'zhao': {'lookback': 2, 'lookahead': 2}}) }}

with smoothed as (
    select order_date, round(avg(revenue_7d_cents) over (order by order_date
        range between interval '2 days' preceding and interval '2 days' following)) as trend_cents
    from {{ dbt_cascade.wref('revenue_7d') }}
)
select * from smoothed where {{ dbt_cascade.in_batch() }}
