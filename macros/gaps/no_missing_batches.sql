{# One row for each gap of adjacent batches that have no rows. dbt counts each such batch as a failure. #}
{% test no_missing_batches(model, start=none, end=none) %}
    {{ config(fail_calc='coalesce(sum(missing_batches), 0)') }}
    {% set span = dbt_cascade._span_to_test(start, end) %}
    {% if not span %}
        {{ return('select 0 as missing_batches') }}
    {% endif %}
    {% set size = span.batch_size %}
    {% set partitions = dbt_cascade._partition_filter(span.node, [[span.start.isoformat(), span.end and span.end.isoformat()]]) %}

    with filled as (
        {{ dbt_cascade._batches_with_rows(model, span.event_time, size, span.start, span.end, partitions) }}
    ),

    {# Add a batch on each side of the span, so that a gap at its edge is found like any other. #}
    fenced as (
        select batch_start from filled
        union all
        select {{ dbt_cascade._batch_literal(dbt_cascade._floor(span.start, size, -1)) }}
        union all
        {% if span.end -%}
            select {{ dbt_cascade._batch_literal(span.end) }}
        {%- else -%}
            {#- With no end, the span ends at the newest batch. An empty table is missing its first batch. #}
            {%- set second = dbt_cascade._floor(span.start, size, 1) %}
            select coalesce(max(batch_start), {{ dbt_cascade._batch_literal(second) }}) from filled
        {%- endif %}
    ),

    gaps as (
        select
            cast({{ dbt.dateadd(size, 1, 'batch_start') }} as {{ dbt.type_timestamp() }}) as gap_start,
            lead(batch_start) over (order by batch_start) as gap_end
        from fenced
    )

    select
        gap_start,
        gap_end,
        cast({{ dbt.datediff('gap_start', 'gap_end', size) }} as {{ dbt.type_int() }}) as missing_batches
    from gaps
    where gap_start < gap_end
{% endtest %}
