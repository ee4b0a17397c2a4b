select * from {{ ref('revenue_report') }} where revenue_7d_cents < revenue_cents
