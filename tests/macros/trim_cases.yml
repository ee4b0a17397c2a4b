# Models that declare `zhao`, or else `lookback: 2`, whose event time is `day`, and that read the
# parent `a` (day, id, x). The macros' guards and `dbt-cascade check` must both give each its verdict.
# Every case that is `ok` runs on DuckDB.

# Is there a trim?

- name: trimmed_after_the_window
  expect: ok
  sql: |
    with rolled as (select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }})
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: no_trim
  expect: untrimmed
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}

- name: no_trim_and_no_window_function
  expect: untrimmed
  sql: |
    select day, x from {{ dbt_cascade.wref('a') }}

- name: no_trim_with_hand_written_bounds
  expect: untrimmed
  sql: |
    select day, x from {{ ref('a').render() }}
    where day >= {{ dbt_cascade.window_start('a') }} and day < {{ dbt_cascade.window_end('a') }}

- name: trimmed_by_the_bounds_of_the_batch
  expect: ok
  sql: |
    select day, x from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    where day >= '{{ model.batch.event_time_start }}' and day < '{{ model.batch.event_time_end }}'
    {% endif %}

- name: trimmed_by_bounds_held_in_variables
  expect: ok
  sql: |
    select day, x from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    {% set start, end = model.batch['event_time_start'], model.batch["event_time_end"] %}
    where day >= '{{ start }}' and day < '{{ end }}'
    {% endif %}

- name: trim_held_in_a_variable
  expect: ok
  sql: |
    {% set trim = dbt_cascade.in_batch() %}
    with rolled as (select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }})
    select * from rolled where {{ trim }}

- name: trim_with_a_column_and_whitespace_control
  expect: ok
  sql: |
    select t.day from {{ dbt_cascade.wref('a', alias='t') }}
    where {{- dbt_cascade.in_batch (
        column="t.day"
    ) -}}

- name: trim_in_a_line_comment
  expect: untrimmed
  sql: |
    select day from {{ dbt_cascade.wref('a') }}
    -- where {{ dbt_cascade.in_batch() }}

- name: trim_in_a_block_comment
  expect: untrimmed
  sql: |
    select day from {{ dbt_cascade.wref('a') }}
    /* it's off for now
    where {{ dbt_cascade.in_batch() }} */

- name: trim_in_a_jinja_comment
  expect: untrimmed
  sql: |
    select day from {{ dbt_cascade.wref('a') }}
    {# where
       {{ dbt_cascade.in_batch() }} #}

- name: bounds_in_a_line_comment
  expect: untrimmed
  sql: |
    select day from {{ dbt_cascade.wref('a') }}
    -- where day >= '{{ model.batch.event_time_start if model.batch }}'

- name: trim_named_only_in_sql
  expect: untrimmed
  sql: |
    select day, 'in_batch()' as note, 'model.batch.event_time_start' as in_batch
    from {{ dbt_cascade.wref('a') }}

- name: trim_named_only_in_a_jinja_string
  expect: untrimmed
  sql: |
    {% set note = "add {{ dbt_cascade.in_batch() }} or model.batch.event_time_start" %}
    select day from {{ dbt_cascade.wref('a') }}

- name: another_name_that_ends_in_in_batch
  expect: untrimmed
  sql: |
    {% set within_batch = range %}
    select day, {{ within_batch(3) | length }} as n from {{ dbt_cascade.wref('a') }}

- name: dashes_in_a_string_are_no_comment
  expect: ok
  sql: |
    select day, '--' as dashes from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: comment_marks_in_strings_are_no_comment
  expect: ok
  sql: |
    select day, '/*' as opens from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }} and '*/' <> $$it's -- text$$

- name: dashes_in_a_quoted_name_are_no_comment
  expect: ok
  sql: |
    select day, x as "it's--x" from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: dashes_in_a_jinja_string_are_no_comment
  expect: ok
  sql: |
    select day, {{ '--' | length }} as n from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: apostrophes_in_comments
  expect: ok
  sql: |
    -- the model's window
    select day {# it's a date #} from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }} /* that's the trim */

- name: doubled_quotes_and_a_last_backslash
  expect: ok
  sql: |
    select day, replace('it''s', '\', '--') as text from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }} and 'a' <> 'b'

- name: an_escaped_quote
  expect: ok
  sql: |
    select day, e'it\'s -- text' as text from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: braces_inside_a_tag
  expect: untrimmed
  sql: |
    {{ log({'a': {'b': 1}} | length ~ ' {{ in_batch() }}') }}
    select day from {{ dbt_cascade.wref('a') }}

# Does the trim come after the window?

- name: trim_in_the_select_of_the_window
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total
    from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }}

- name: upper_case_and_no_space
  expect: misplaced
  sql: |
    SELECT DAY, SUM(X)OVER(ORDER BY DAY) AS TOTAL FROM {{ dbt_cascade.wref('a') }}
    WHERE {{ dbt_cascade.in_batch() }}

- name: a_named_window
  expect: misplaced
  sql: |
    select day, sum(x) over recent as total from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }}
    window recent as (order by day)

- name: a_named_window_after_ignore_nulls
  expect: misplaced
  sql: |
    select day, lag(x) ignore nulls over recent as before from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }}
    window recent as (order by day)

- name: a_window_inside_a_function
  expect: misplaced
  sql: |
    select day, round(coalesce(avg(x) over (order by day), 0), 2) as mean
    from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: trim_inside_brackets
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    where id in (select 1) and (x > 0 and ({{ dbt_cascade.in_batch() }}))

- name: trim_in_the_cte_of_the_window
  expect: misplaced
  sql: |
    with rolled as (
        select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
        where {{ dbt_cascade.in_batch() }}
    )
    select * from rolled

- name: a_second_trim_does_not_undo_the_first
  expect: misplaced
  sql: |
    with rolled as (
        select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
        where {{ dbt_cascade.in_batch() }}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: a_subquery_between_the_window_and_the_trim
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total
    from (select day, x from {{ dbt_cascade.wref('a') }} where x > 0) as positive
    where {{ dbt_cascade.in_batch() }}

- name: trim_in_having
  expect: misplaced
  sql: |
    select day, sum(sum(x)) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    group by day having {{ dbt_cascade.in_batch() }}

- name: trim_before_a_qualify
  expect: misplaced
  sql: |
    select day, id from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }}
    qualify row_number() over (partition by id order by day) = 1

- name: trim_in_qualify
  expect: ok
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    where x > 0
    qualify {{ dbt_cascade.in_batch() }}

- name: window_in_a_subquery
  expect: ok
  sql: |
    select * from (
        select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }} where x > 0
    ) as rolled
    where {{ dbt_cascade.in_batch() }}

- name: window_in_a_subquery_of_the_where
  expect: ok
  sql: |
    select day from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }}
      and x in (select max(x) over (order by day) from {{ dbt_cascade.wref('a') }})

- name: a_window_after_the_trim
  expect: ok
  sql: |
    with rolled as (select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}),
    cut as (select * from rolled where {{ dbt_cascade.in_batch() }})
    select day, rank() over (order by total) as place from cut

- name: window_and_trim_in_different_arms_of_a_union
  expect: ok
  sql: |
    select day, count(*) over () as total from {{ ref('a') }}
    union all
    select day, x from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}
    union all
    select day, count(*) over () from {{ ref('a') }}

- name: window_and_trim_in_the_second_arm_of_a_union
  expect: misplaced
  sql: |
    select day, x from {{ ref('a') }}
    union all
    select day, sum(x) over (order by day) from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: in_batch_as_a_column
  expect: ok
  sql: |
    with rolled as (
        select day, sum(x) over (order by day) as total, {{ dbt_cascade.in_batch() }} as is_kept
        from {{ dbt_cascade.wref('a') }} where x > 0
    )
    select day, total from rolled where is_kept

- name: in_batch_in_the_filter_of_an_aggregate
  expect: ok
  sql: |
    with rolled as (
        select day, sum(x) filter (where {{ dbt_cascade.in_batch() }}) over (order by day) as total
        from {{ dbt_cascade.wref('a') }}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: over_in_comments_strings_and_names
  expect: ok
  sql: |
    select day, x as over_budget, x as turnover, 'sum(x) over (' as text, x as "f() over (" -- max(x) over ()
    from {{ dbt_cascade.wref('a') }} /* lag(x) over (order by day) */ {# sum(x) over () #}
    where {{ dbt_cascade.in_batch() }}

- name: a_column_called_over
  expect: ok
  sql: |
    select t.day, t.over, max(x) as "over"
    from (select *, 1 as over from {{ dbt_cascade.wref('a') }}) as t
    where {{ dbt_cascade.in_batch() }} group by 1, 2

- name: brackets_and_keywords_in_strings
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total, ') select (' as text, x as "select"
    from {{ dbt_cascade.wref('a') }} -- ) select
    where {{ dbt_cascade.in_batch() }}

- name: a_window_partitioned_by_the_event_time
  expect: ok
  sql: |
    with rolled as (select day, id, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }})
    select day, rank() over (partition by day order by total) as place,
        total / sum(total) OVER(PARTITION BY id, rolled."day") as share
    from rolled where {{ dbt_cascade.in_batch() }}

- name: one_window_partitioned_by_the_event_time_and_one_not
  expect: misplaced
  sql: |
    select day, sum(x) over (partition by day) as daily, sum(x) over (order by day) as total
    from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: a_window_only_ordered_by_the_event_time
  expect: misplaced
  sql: |
    select day, sum(x) over (partition by id order by x, day) as total
    from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: a_window_partitioned_by_the_month
  expect: misplaced
  sql: |
    select day, sum(x) over (partition by date_trunc('month', day) order by day) as total
    from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

- name: a_window_partitioned_by_a_longer_name
  expect: misplaced
  sql: |
    select day, sum(x) over (partition by weekday, day_type) as total
    from (select *, 1 as weekday, 2 as day_type from {{ dbt_cascade.wref('a') }}) as t
    where {{ dbt_cascade.in_batch() }}

- name: a_window_partitioned_by_an_expression_and_the_event_time
  expect: ok
  sql: |
    select day, sum(x) over (partition by x % 2, day) as total
    from {{ dbt_cascade.wref('a') }} where {{ dbt_cascade.in_batch() }}

# A pattern that can match the indentation in more than one way takes seconds over this.
- name: a_window_with_a_long_indented_partition
  expect: misplaced
  sql: |
    select day, sum(x) over (
        partition by
                id,
                x,
                t.id,
                t.x,
                id,
                x
        order by day
    ) as total
    from {{ dbt_cascade.wref('a', alias='t') }} where {{ dbt_cascade.in_batch() }}

# Named windows

- name: a_named_window_partitioned_by_the_event_time
  expect: ok
  sql: |
    select day, sum(x) over w as total from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }}
    window w as (partition by day)

- name: windows_that_build_on_one_partitioned_by_the_event_time
  expect: ok
  sql: |
    select day, sum(x) over (w order by id) as total, rank() over ranked as place from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }}
    window w as (partition by id, day), ranked as (w order by x)

- name: one_named_window_partitioned_by_the_event_time_and_one_not
  expect: misplaced
  sql: |
    select day, sum(x) over w as daily, sum(x) over (by_id order by day) as total from {{ dbt_cascade.wref('a') }}
    where {{ dbt_cascade.in_batch() }}
    window w as (partition by day), by_id as (partition by id)

- name: a_window_of_the_same_name_in_another_select
  expect: misplaced
  sql: |
    with daily as (
        select day, sum(x) over w as x from {{ dbt_cascade.wref('a') }} window w as (partition by day)
    )
    select day, sum(x) over w as total from daily where {{ dbt_cascade.in_batch() }}
    window w as (order by day)

# Trims that are written by hand

- name: bounds_in_the_select_of_the_window
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    where day >= '{{ model.batch.event_time_start }}' and day < '{{ model.batch.event_time_end }}'
    {% endif %}

- name: bounds_cast_and_formatted
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    where cast(day as date) >= cast('{{ model.batch.event_time_start.strftime("%Y-%m-%d") }}' as date)
      and day < '{{ model.batch.event_time_end }}'::date
    {% endif %}

- name: bounds_on_the_left
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    where x > 0 and (timestamp '{{ model.batch.event_time_start }}' <= day)
    {% endif %}

- name: bounds_in_a_between
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    where day between '{{ model.batch.event_time_start }}' and '{{ model.batch.event_time_end }}'
    {% endif %}

- name: the_start_as_the_day
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    where day = date '{{ model.batch.event_time_start.date() }}'
    {% endif %}

- name: bounds_in_variables_in_the_select_of_the_window
  expect: misplaced
  sql: |
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    {% set start, end = model.batch.event_time_start, model.batch.event_time_end %}
    where day >= '{{ start }}' and day < '{{ end }}'
    {% endif %}

- name: trim_in_a_variable_in_the_select_of_the_window
  expect: misplaced
  sql: |
    {% set trim = dbt_cascade.in_batch() %}
    select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }} where {{ trim }}

- name: bounds_beside_a_window_partitioned_by_the_event_time
  expect: ok
  sql: |
    select day, sum(x) over (partition by day) as total from {{ dbt_cascade.wref('a') }}
    {% if model.batch %}
    where day >= '{{ model.batch.event_time_start }}' and day < '{{ model.batch.event_time_end }}'
    {% endif %}

- name: a_start_that_sql_moves_back
  expect: ok
  sql: |
    with rolled as (
        select day, sum(x) over (order by day range interval 2 days preceding) as total from {{ dbt_cascade.wref('a') }}
        {% if model.batch %}
        where day >= cast('{{ model.batch.event_time_start }}' as date) - 2 and day < '{{ model.batch.event_time_end }}'
        {% endif %}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: a_start_that_an_interval_moves_back
  expect: ok
  sql: |
    with rolled as (
        select day, sum(x) over (order by day range interval 2 days preceding) as total from {{ dbt_cascade.wref('a') }}
        {% if model.batch %}
        where day >= '{{ model.batch.event_time_start }}'::timestamp - interval '2 days'
        {% endif %}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: a_column_that_sql_moves_forward
  expect: ok
  sql: |
    with rolled as (
        select day, sum(x) over (order by day range interval 2 days preceding) as total from {{ dbt_cascade.wref('a') }}
        {% if model.batch %}
        where day + 2 >= '{{ model.batch.event_time_start }}'
        {% endif %}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: a_start_that_jinja_moves_back
  expect: ok
  sql: |
    with rolled as (
        select day, sum(x) over (order by day range interval 2 days preceding) as total from {{ dbt_cascade.wref('a') }}
        {% if model.batch %}
        {% set start = model.batch.event_time_start %}
        {% set start = start - modules.datetime.timedelta(days=2) %}
        where day >= '{{ start }}'
        {% endif %}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: the_start_where_the_model_looks_ahead
  expect: ok
  zhao: {lookahead: 2}
  sql: |
    with rolled as (
        select day, sum(x) over (order by day desc range interval 2 days preceding) as total from {{ dbt_cascade.wref('a') }}
        {% if model.batch %}
        where day >= '{{ model.batch.event_time_start }}'
        {% endif %}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: the_end_where_the_model_looks_ahead
  expect: misplaced
  zhao: {lookahead: 2}
  sql: |
    with rolled as (
        select day, sum(x) over (order by day desc) as total from {{ dbt_cascade.wref('a') }}
        {% if model.batch %}
        where day < '{{ model.batch.event_time_end }}'
        {% endif %}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}

- name: the_start_under_offsets
  expect: misplaced
  zhao: {offsets: [0, -2 days]}
  sql: |
    with rolled as (
        select day, sum(x) over (order by day) as total from {{ dbt_cascade.wref('a') }}
        {% if model.batch %}
        where day >= '{{ model.batch.event_time_start }}'
        {% endif %}
    )
    select * from rolled where {{ dbt_cascade.in_batch() }}
