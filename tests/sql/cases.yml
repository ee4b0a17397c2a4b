# Queries over these tables, and what a change to the rows of 2026-07-15 does to their column `d`.
#   daily(d date, k, v)              every day of 2025..2027, three values of k
#   events(ts timestamp, id, k, v)   a row every 20 minutes
#   spine(d date), dims(k, label)    unchanged
# `proved` is the exact reach. `unsure` is the cause of the doubt, and then `within` is its limit.
# `wider` says why the proof has to take in days that do not differ in these rows.
rename:
  sql: select d, v as amount from daily where v > 0
  proved: 2026-07-15
star through CTEs:
  sql: with a as (select * from daily), b as (select a.* from a) select * from b
  proved: 2026-07-15
hours into days:
  sql: select cast(ts as date) as d, sum(v) as v from events group by 1
  proved: 2026-07-15
group by all:
  sql: select date_trunc('day', ts) as d, k, avg(v) as v from events group by all
  proved: 2026-07-15
days into weeks:
  sql: select date_trunc('week', d) as d, sum(v) as v from daily group by 1
  proved: 2026-07-13
shifted date:
  sql: select d + 2 as d, v from daily
  proved: 2026-07-17
undated lookup:
  sql: select d, label, v from daily left join dims using (k)
  proved: 2026-07-15
dedupe within the day:
  sql: select cast(ts as date) as d, k, v from events qualify row_number() over (partition by k, cast(ts as date) order by ts desc) = 1
  proved: 2026-07-15
share of the day:
  sql: select d, k, v / sum(v) over (partition by d) as v from daily
  proved: 2026-07-15
trailing week:
  sql: select d, k, sum(v) over (partition by k order by d range between interval 6 days preceding and current row) as v from daily
  proved: 2026-07-15..2026-07-21
centred and named:
  sql: select d, k, sum(v) over w as v from daily window w as (partition by k order by d range between interval 3 days preceding and interval 4 days following)
  proved: 2026-07-11..2026-07-18
a window of a window:
  sql: with a as (select d, sum(v) over (order by d range interval 2 days preceding) as v from daily) select d, sum(v) over (order by d range interval 3 days preceding) as v from a
  proved: 2026-07-15..2026-07-20
month to date:
  sql: select d, k, sum(v) over (partition by k, date_trunc('month', d) order by d) as v from daily
  proved: 2026-07-15..2026-07-31
running total:
  sql: select d, k, sum(v) over (partition by k order by d) as v from daily
  proved: 2026-07-15..end
share of all time:
  sql: select d, k, v / (select sum(v) from daily) as v from daily
  proved: all time
spine and band:
  sql: select s.d, sum(a.v) as v from spine s join daily a on a.d between s.d - 27 and s.d group by 1
  proved: 2026-07-15..2026-08-11
band in where:
  sql: select s.d, sum(e.v) as v from spine s, events e where e.ts >= s.d and e.ts < s.d + interval 3 days group by 1
  proved: 2026-07-13..2026-07-15
week and year ago:
  sql: select a.d, a.k, a.v, w.v as w, y.v as y from daily a left join daily w on w.k = a.k and w.d = a.d - 7 left join daily y on y.k = a.k and y.d = a.d - interval 1 year
  proved: 2026-07-15, 2026-07-22, 2027-07-15
correlated subquery:
  sql: select d, k, (select sum(b.v) from daily b where b.d > a.d and b.d <= a.d + 2) as v from daily a
  proved: 2026-07-13..2026-07-15
union of shifts:
  sql: select d, v from daily union all select d + 10, v from daily
  proved: 2026-07-15, 2026-07-25
full join:
  sql: select coalesce(a.d, b.d) as d, a.v, b.v as w from daily a full join (select cast(ts as date) as d, sum(v) as v from events group by 1) b on a.d = b.d
  proved: 2026-07-15
local days:
  sql: select cast(timezone('America/Los_Angeles', timezone('UTC', ts)) as date) as d, sum(v) as v from events group by 1
  proved: 2026-07-14..2026-07-16
  wider: if ts had a zone, the same SQL would move it the other way
lag:
  sql: select d, k, v - lag(v) over (partition by k order by d) as v from daily
  unsure: ROW_OFFSET
  within: 2026-07-15..end
rows frame with holes:
  sql: select d, k, sum(v) over (partition by k order by d rows 6 preceding) as v from daily where day(d) % 5 = 0
  unsure: ROW_OFFSET
  within: 2026-07-15..end
grouped by a key:
  sql: select cast(min(ts) as date) as d, sum(v) as v from events group by id // 500
  unsure: GROUP_BY_KEY
joined by a key:
  sql: select cast(a.ts as date) as d, b.v from events a join events b on b.id = a.id - 300
  unsure: JOIN_BY_KEY
a band or a key:
  sql: select a.d, sum(b.v) as v from daily a join daily b on b.d = a.d or (b.k = a.k and day(b.d) = day(a.d)) group by 1
  unsure: JOIN_BY_KEY
top rows:
  sql: select d, k, v from daily order by v desc, d, k limit 20
  unsure: LIMIT
month to date by its parts:
  sql: select d, sum(v) over (partition by year(d), month(d) order by d) as v from daily
  proved: 2026-07-15..2026-07-31
share of the month:
  sql: select d, v / sum(v) over (partition by date_trunc('month', d)) as v from daily
  proved: 2026-07-01..2026-07-31
share of all by a window:
  sql: select d, v / sum(v) over () as v from daily
  proved: all time
share of all by a cross join:
  sql: select d, v / total as v from daily cross join (select sum(v) as total from daily)
  proved: all time
descending frame:
  sql: select d, sum(v) over (order by d desc range interval 2 days preceding) as v from daily
  proved: 2026-07-13..2026-07-15
frame in seconds:
  sql: select d, sum(v) over (order by extract(epoch from d) range 172800 preceding) as v from daily
  proved: 2026-07-15..2026-07-17
lag within the day:
  sql: select ts::date as d, v - lag(v) over (partition by ts::date order by ts) as v from events
  proved: 2026-07-15
first time of the day:
  sql: select min(ts)::date as d, sum(v) as v from events group by ts::date
  proved: 2026-07-15
band by a difference:
  sql: select s.d, sum(v) as v from spine s join daily a on date_diff('day', a.d, s.d) between 1 and 3 group by 1
  proved: 2026-07-16..2026-07-18
one date or another:
  sql: select s.d, sum(v) as v from spine s join daily a on a.d = s.d or a.d = s.d - 7 group by 1
  proved: 2026-07-15, 2026-07-22
a list of dates:
  sql: select s.d, sum(v) as v from spine s join daily a on a.d in (s.d + 1, s.d - 7) group by 1
  proved: 2026-07-14, 2026-07-22
running total by a join:
  sql: select s.d, sum(v) as v from spine s join daily a on a.d <= s.d group by 1
  proved: 2026-07-15..end
days joined to their month:
  sql: select s.d, m.v from spine s join (select date_trunc('month', d) as m, sum(v) as v from daily group by 1) m on m.m = date_trunc('month', s.d)
  proved: 2026-07-01..2026-07-31
anti join:
  sql: select s.d from spine s left join daily a on a.d = s.d + 1 where a.d is null
  proved: 2026-07-14
not exists:
  sql: select d from spine s where not exists (select 1 from daily a where a.d = s.d - 2)
  proved: 2026-07-17
in a list of days:
  sql: select d from spine where d in (select d + 3 from daily)
  proved: 2026-07-18
except:
  sql: select d from spine except select d + 1 from daily
  proved: 2026-07-16
union by position:
  sql: select d, d + 1 as e from spine union all select d + 4 as e, d from daily
  proved: 2026-07-19
union by name:
  sql: select d, d + 1 as e from spine union all by name select d + 4 as e, d from daily
  proved: 2026-07-15
three full joins:
  sql: select coalesce(a.d, b.d, c.d) as d, a.v, b.v as w, c.v as x from daily a full join daily b using (d, k) full join daily c on c.d = coalesce(a.d, b.d)
  proved: 2026-07-15
lateral total:
  sql: select s.d, l.v from spine s, lateral (select sum(v) as v from daily a where a.d between s.d - 1 and s.d) l
  proved: 2026-07-15..2026-07-16
unnest:
  sql: select d, v * n as v from daily, unnest([1, 2]) u(n)
  proved: 2026-07-15
subtotals of keys:
  sql: select d, k, sum(v) as v from daily group by d, rollup (k)
  proved: 2026-07-15
distinct on the day:
  sql: select distinct on (ts::date) ts::date as d, v from events order by ts::date, ts
  proved: 2026-07-15
a column hides an alias:
  sql: select d + 5 as d, sum(v) over (partition by d) as v from daily
  proved: 2026-07-20
a CTE hides a CTE:
  sql: with a as (select d + 1 as d, v from daily) select * from (with a as (select d + 2 as d, v from a) select * from a)
  proved: 2026-07-18
star with replace:
  sql: select * replace (d - 1 as d) from daily
  proved: 2026-07-14
lead:
  sql: select d, lead(v) over (partition by k order by d) as v from daily
  unsure: ROW_OFFSET
  within: start..2026-07-15
latest row of a key:
  sql: select ts::date as d, v from events qualify row_number() over (partition by id // 500 order by ts desc) = 1
  unsure: WINDOW_BY_KEY
  within: start..2026-07-15
sessions that cross midnight:
  sql: select min(ts) over (partition by id // 50)::date as d, v from events
  unsure: WINDOW_BY_KEY
as-of join:
  sql: select s.d, a.v from spine s asof join (select * from daily where day(d) = 15 and k = 0) a on s.d >= a.d
  unsure: AS_OF_JOIN
  within: 2026-07-15..end
as-of subquery:
  sql: select d, (select v from daily a where a.d <= s.d and day(a.d) = 15 order by a.d desc, k limit 1) as v from spine s
  unsure: AS_OF_JOIN
  within: 2026-07-15..end
validity period:
  sql: select s.d, sum(v) as v from spine s join (select d, d + k::int as until, v from daily) a on s.d >= a.d and s.d < a.until group by 1
  unsure: VALIDITY_JOIN
  within: 2026-07-15..end
keys in a subquery:
  sql: select d from spine where day(d) in (select v % 31 from daily where d = '2026-07-15')
  unsure: SUBQUERY
every key on every day:
  sql: select s.d, keys.k from spine s cross join (select distinct k from daily) keys
  unsure: JOIN_BY_KEY
recursion:
  sql: with recursive r as (select d, v, 0 as n from daily union all select d + 1, v, n + 1 from r where n < 2) select d, v from r
  unsure: RECURSION
pivot:
  sql: select * from daily pivot (sum(v) for k in (0, 1))
  unsure: UNKNOWN_SYNTAX
positional join:
  sql: select s.d, a.v from spine s positional join daily a
  unsure: UNKNOWN_SYNTAX
union of unknown columns:
  sql: select * from (select d, 0 as k, 0 as v from spine) union all select * from daily
  unsure: UNION_BY_POSITION
an alias or a column:
  sql: select ts::date as d, sum(v) over (partition by d) as v from events
  unsure: AMBIGUOUS_NAME
month to date by a join:
  sql: select s.d, sum(v) as v from spine s join daily a on a.d <= s.d and year(a.d) = year(s.d) and month(a.d) = month(s.d) group by 1
  proved: 2026-07-15..2026-07-31
a partition that is made from the date:
  sql: select d, sum(v) over (partition by month(d) order by d) as v from daily
  unsure: WINDOW_BY_KEY
  within: 2026-07-15..end
a join key that is made from the date:
  sql: select s.d, sum(v) as v from spine s join daily a on a.d <= s.d and yearweek(a.d) = yearweek(s.d) group by 1
  unsure: AS_OF_JOIN
  within: 2026-07-15..end
a join in brackets:
  sql: select s.d, v from ((select d from spine) s join daily a on a.d = s.d + 1)
  proved: 2026-07-14
using after a comma:
  sql: select s.d, v from spine s, (select d - 3 as d from spine) t join daily using (d) where s.d = t.d + 1 and year(t.d) = 2026
  proved: 2026-07-16
a full join after a comma:
  sql: select s.d, v from (select * from spine limit 2) s, dims full join daily using (k)
  unsure: UNKNOWN_SYNTAX
a NULL empties NOT IN:
  sql: select d from spine where d not in (select case when v < 1000 then d end from daily where day(d) = 15)
  unsure: SUBQUERY
a window over a grouped alias:
  sql: select ts::date as d, sum(sum(v)) over (order by d range interval 2 days preceding) as v from events group by d
  proved: 2026-07-15..2026-07-17
a window over a grouped position:
  sql: select ts::date as d, sum(sum(v)) over (order by d range interval 2 days preceding) as v from events group by 1
  proved: 2026-07-15..2026-07-17
band by a distance:
  sql: select s.d, sum(v) as v from spine s join daily a on abs(a.d - s.d) < 3 group by 1
  proved: 2026-07-13..2026-07-17
year to date:
  sql: select d, sum(v) over (partition by date_part('year', d) order by d) as v from daily
  proved: 2026-07-15..2026-12-31
an alias or a column in a rank:
  sql: select ts::date as d, v from events qualify row_number() over (partition by d order by ts) = 1
  unsure: AMBIGUOUS_NAME
  within: 2026-07-15..end
an interval with a time of day:
  sql: select d, k, sum(v) over (partition by k order by d range interval '1 day 48:00:00' preceding) as v from daily
  unsure: ROW_OFFSET
  within: 2026-07-15..end
a total that is given a date:
  sql: select coalesce(d, date '2020-01-01') as d, sum(v) as v from daily group by rollup (d)
  unsure: GROUP_BY_KEY
