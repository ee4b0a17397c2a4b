select order_date, orders, revenue_cents, revenue_7d_cents, trend_cents
from {{ ref('daily_revenue') }}
join {{ ref('revenue_7d') }} using (order_date)
join {{ ref('revenue_trend') }} using (order_date)
