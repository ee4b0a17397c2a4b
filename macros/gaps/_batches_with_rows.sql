{# A query with one row, `batch_start` in UTC, for each batch from `start` up to `end` in which
   `relation` has rows. Either bound may be none. `also` is appended to the where clause. #}
{% macro _batches_with_rows(relation, event_time, batch_size, start=none, end=none, also='') %}
    select distinct {{ dbt_cascade._batch_start(event_time, batch_size) }} as batch_start
    from {{ relation }}
    {% if start or end -%}
        where {{ dbt_cascade._time_filter(event_time, start, end) }}
    {%- else -%}
        where {{ event_time }} is not null
    {%- endif %}{{ also }}
{% endmacro %}
