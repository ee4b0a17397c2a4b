# What each expression gives for the timestamp ts = 2026-07-15 21:30:00, a Wednesday, for its date d,
# and for month_end = 2026-06-30. The session's zone is UTC.
# After a value come the days that are proved, where the SQL leaves more than one possible.
# The values of DuckDB and Postgres are compared with the engines in each run.
duckdb:
  cast(ts as date): 2026-07-15
  try_cast(ts as date): 2026-07-15
  date(ts): 2026-07-15
  ts::timestamptz: 2026-07-15 21:30
  ts::timestamp(0): 2026-07-15 21:30
  date_trunc('hour', ts): 2026-07-15 21:00
  date_trunc('week', ts): 2026-07-13
  datetrunc('month', ts): 2026-07-01
  date_trunc('quarter', d): 2026-07-01
  date_trunc('year', d): 2026-01-01
  time_bucket(interval 15 minute, ts): 2026-07-15 21:30
  time_bucket(interval 1 week, ts): 2026-07-13
  time_bucket(interval 3 day, ts): 2026-07-15, 2026-07-13..2026-07-15
  last_day(ts): 2026-07-31
  d - 7 * 2: 2026-07-01
  1 + d: 2026-07-16
  ts + interval 3 hour: 2026-07-16 00:30
  ts - interval (2) day: 2026-07-13 21:30
  ts + interval '1 month 2 days': 2026-08-17 21:30
  ts + 3 * interval '2' day: 2026-07-21 21:30
  ts + '1 week'::interval: 2026-07-22 21:30
  ts + to_days(2): 2026-07-17 21:30
  ts - to_months(2): 2026-05-15 21:30
  date_add(d, interval 2 month): 2026-09-15
  month_end + interval 1 month: 2026-07-30
  strftime(ts, '%Y-%m-01')::date: 2026-07-01
  ts::timestamptz at time zone 'Asia/Tokyo': 2026-07-16 06:30
  ts::timestamp at time zone 'America/Chicago': 2026-07-16 02:30
  timezone('Asia/Tokyo', ts): 2026-07-15 12:30, 2026-07-15..2026-07-16
  date_trunc('decade', ts): unsure
  d + dayofweek(d)::int: unsure
  time_bucket(interval 1 day, ts, interval 3 hour): unsure
  make_date(year(d), 1, 1): 2026-01-01
  make_date(year(d), month(d), 1): 2026-07-01
  make_date(year(d), month(ts), 1): unsure
  d + interval '2 days ago': unsure
  ts + interval '1 day 12:00:00': unsure
postgres:
  ts + interval '.5 days': unsure
  ts + interval '- 1 day': unsure
  ts + interval '+1 day': 2026-07-16 21:30
  date_add(ts, interval '1 day', 'America/Chicago'): unsure
  ts::date: 2026-07-15
  date(ts): 2026-07-15
  date_trunc('week', ts): 2026-07-13
  date_trunc('quarter', ts): 2026-07-01
  date_trunc('day', ts::timestamptz, 'Asia/Tokyo'): 2026-07-15 15:00
  date_bin('1 hour', ts, '2001-01-01'): 2026-07-15 21:00
  date_bin('7 days', ts, '2001-01-04'): 2026-07-09, 2026-07-09..2026-07-15
  d + 7: 2026-07-22
  ts - interval '1 year': 2025-07-15 21:30
  ts + interval '2 mons': 2026-09-15 21:30
  ts + interval '1 m': 2026-07-15 21:31
  ts + 2 * interval '1 day': 2026-07-17 21:30
  ts + interval '1 day 3 hours': 2026-07-17 00:30
  date_trunc('month', d) + interval '1 month' - interval '1 day': 2026-07-31
  month_end + interval '1 month': 2026-07-30
  to_char(ts, 'YYYY-MM-DD')::date: 2026-07-15
  ts::timestamptz at time zone 'America/Los_Angeles': 2026-07-15 14:30
  ts at time zone 'UTC' at time zone 'Asia/Tokyo': 2026-07-16 06:30, 2026-07-15..2026-07-16
  ts at time zone '+05': 2026-07-16 02:30, 2026-07-15..2026-07-16
  ts + interval '1.5 days': unsure
  ts + interval '-1 day 3 hours': unsure
  to_char(ts, 'YYYY-DD-MM'): unsure
snowflake:
  to_date(ts): 2026-07-15
  try_to_date(ts): 2026-07-15
  ts::timestamp_ntz: 2026-07-15 21:30
  to_timestamp_ntz(ts): 2026-07-15 21:30
  date_trunc(month, ts): 2026-07-01
  trunc(ts, 'year'): 2026-01-01
  # The parameter WEEK_START can make it any of the last seven days.
  date_trunc('week', ts): 2026-07-13, 2026-07-09..2026-07-15
  last_day(ts, 'week'): 2026-07-19, 2026-07-15..2026-07-21
  last_day(ts): 2026-07-31
  time_slice(ts, 4, 'hour'): 2026-07-15 20:00
  dateadd(day, -2, ts): 2026-07-13 21:30
  dateadd('mm', 1, d): 2026-08-15
  dateadd(m, 5, ts): 2026-07-15 21:35
  timestampadd(hour, 3, ts): 2026-07-16 00:30
  d - 1: 2026-07-14
  ts + interval '2 days': 2026-07-17 21:30
  dateadd(month, 1, month_end): 2026-07-30
  add_months(month_end, 1): 2026-07-31, 2026-07-30..2026-07-31
  convert_timezone('UTC', 'Asia/Tokyo', ts): 2026-07-16 06:30
  convert_timezone('America/Chicago', 'UTC', ts): 2026-07-16 02:30
  convert_timezone('Asia/Tokyo', ts)::date: 2026-07-16, 2026-07-15..2026-07-16
  time_slice(ts, 1, 'day', 'END'): unsure
  next_day(d, 'friday'): unsure
bigquery:
  date(ts): 2026-07-15
  extract(date from ts): 2026-07-15
  safe_cast(ts as date): 2026-07-15
  timestamp(d): 2026-07-15
  date_trunc(d, week): 2026-07-12
  date_trunc(d, week(monday)): 2026-07-13
  date_trunc(d, isoweek): 2026-07-13
  timestamp_trunc(ts, week(thursday)): 2026-07-09
  datetime_trunc(ts, quarter): 2026-07-01
  timestamp_trunc(ts, day, 'Asia/Tokyo'): 2026-07-15 15:00
  last_day(d, week): 2026-07-18
  last_day(d, year): 2026-12-31
  date_add(d, interval 2 week): 2026-07-29
  date_sub(d, interval 1 year): 2025-07-15
  timestamp_sub(ts, interval -3 hour): 2026-07-16 00:30
  datetime_add(ts, interval 1 month): 2026-08-15 21:30
  d + 1: 2026-07-16
  date(ts, 'Asia/Tokyo'): 2026-07-16
  datetime(ts, 'Asia/Tokyo'): 2026-07-16 06:30
  timestamp(d, 'Asia/Tokyo'): 2026-07-14 15:00
  extract(date from ts at time zone 'Asia/Tokyo'): 2026-07-16
  date_trunc(d, isoyear): unsure
  datetime(d, time '09:00:00'): unsure
spark: &spark
  to_date(ts): 2026-07-15
  to_timestamp(ts): 2026-07-15 21:30
  date_trunc('WEEK', ts): 2026-07-13
  date_trunc('MM', ts): 2026-07-01
  date_trunc('DD', ts): 2026-07-15
  trunc(d, 'YYYY'): 2026-01-01
  last_day(ts): 2026-07-31
  date_add(ts, 2): 2026-07-17
  date_sub(ts, 2): 2026-07-13
  dateadd(hour, 3, ts): 2026-07-16 00:30
  timestampadd(day, 2, ts): 2026-07-17 21:30
  add_months(ts, 1): 2026-08-15
  add_months(month_end, 1): 2026-07-30
  ts + interval 2 days: 2026-07-17 21:30
  from_utc_timestamp(ts, 'Asia/Tokyo'): 2026-07-16 06:30
  to_utc_timestamp(ts, 'America/Chicago'): 2026-07-16 02:30
  next_day(d, 'FR'): unsure
databricks: *spark
trino:
  date(ts): 2026-07-15
  cast(ts as timestamp(6)): 2026-07-15 21:30
  date_trunc('week', ts): 2026-07-13
  date_trunc('month', d): 2026-07-01
  last_day_of_month(d): 2026-07-31
  date_add('day', -2, ts): 2026-07-13 21:30
  date_add('quarter', 1, d): 2026-10-15
  ts - interval '1' year: 2025-07-15 21:30
  date(ts at time zone 'Asia/Tokyo'): 2026-07-16, 2026-07-15..2026-07-16
  date(at_timezone(ts, 'Asia/Tokyo')): 2026-07-16, 2026-07-15..2026-07-16
  d + 1: unsure
  ts + interval '1-2' year to month: unsure
redshift:
  trunc(ts): 2026-07-15
  ts::date: 2026-07-15
  date_trunc('week', ts): 2026-07-13
  last_day(ts): 2026-07-31
  dateadd(day, 2, ts): 2026-07-17 21:30
  dateadd(m, 5, ts): 2026-07-15 21:35
  date_add('week', -1, d): 2026-07-08
  ts + 1: 2026-07-16 21:30
  dateadd(month, 1, month_end): 2026-07-30, 2026-07-30..2026-07-31
  add_months(month_end, 1): 2026-07-31, 2026-07-30..2026-07-31
  convert_timezone('Asia/Tokyo', ts): 2026-07-16 06:30
  convert_timezone('America/Chicago', 'UTC', ts): 2026-07-16 02:30
  next_day(d, 'Friday'): unsure
sqlserver:
  dateadd(yy, 1, ts): 2027-07-15 21:30
  dateadd(y, 1, ts): unsure
  dateadd(w, 1, ts): unsure
  datetrunc(y, ts): unsure
clickhouse:
  toDate(ts): 2026-07-15
  toDateTime(ts): 2026-07-15 21:30
  toDateTime64(ts, 3): 2026-07-15 21:30
  toStartOfHour(ts): 2026-07-15 21:00
  toStartOfFifteenMinutes(ts): 2026-07-15 21:30
  toStartOfDay(ts): 2026-07-15
  toStartOfWeek(ts): 2026-07-12
  toStartOfWeek(ts, 1): 2026-07-13
  toStartOfWeek(ts, 2): 2026-07-12
  toMonday(ts): 2026-07-13
  date_trunc('week', ts): 2026-07-13
  toStartOfMonth(ts): 2026-07-01
  toStartOfQuarter(ts): 2026-07-01
  toStartOfInterval(ts, interval 6 hour): 2026-07-15 18:00
  toLastDayOfMonth(ts): 2026-07-31
  addDays(ts, 2): 2026-07-17 21:30
  subtractMonths(d, 1): 2026-06-15
  addMonths(month_end, 1): 2026-07-30
  date_add(day, 2, ts): 2026-07-17 21:30
  date_sub(week, 1, d): 2026-07-08
  timestamp_add(d, interval 1 day): 2026-07-16
  ts + toIntervalHour(3): 2026-07-16 00:30
  toDate(ts) - 7: 2026-07-08
  toDate(ts, 'Asia/Tokyo'): 2026-07-16
  toDate(toTimeZone(ts, 'Asia/Tokyo')): 2026-07-16, 2026-07-15..2026-07-16
  ts + 7: unsure
  toStartOfISOYear(ts): unsure
  toYYYYMM(ts): unsure
