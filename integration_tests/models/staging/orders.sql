select
    order_id,
    cast(ordered_at as date) as order_date,
    amount_cents
from {{ source('raw', 'orders') }}
where status <> 'cancelled'
