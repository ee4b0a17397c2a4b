select
    order_date,
    count(*) as orders,
    sum(amount_cents) as revenue_cents
from {{ ref('orders') }}
group by order_date
