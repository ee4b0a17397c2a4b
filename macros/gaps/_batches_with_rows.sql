{# A query with one row, `batch_start` in UTC, for each batch from `start` up to `end` in which
   `relation` has rows. Either bound may be none. #}
{% macro _batches_with_rows(relation, event_time, batch_size, start=none, end=none) %}
    {% set batch_start = dbt.date_trunc(batch_size, dbt_cascade.utc_timestamp(event_time)) %}
    select distinct cast({{ batch_start }} as {{ dbt.type_timestamp() }}) as batch_start
    from {{ relation }}
    {% if start or end -%}
        where {{ dbt_cascade._time_filter(event_time, start, end) }}
    {%- else -%}
        where {{ event_time }} is not null
    {%- endif %}
{% endmacro %}


{# `instant` as SQL of the same type as `batch_start`. #}
{% macro _batch_literal(instant) -%}
    cast('{{ instant.strftime("%Y-%m-%d %H:%M:%S") }}' as {{ dbt.type_timestamp() }})
{%- endmacro %}
