{# The hours in which a source has rows that were loaded after `since`, or the `problem` that prevents the query.
   With no `since` there is no query. #}
{% macro _changes_in(unique_id, since) %}
    {% set node = graph.sources[unique_id] %}
    {% set problem = dbt_cascade._missing_source_config(node) %}
    {% if problem or since is none %}
        {{ return({'problem': problem}) }}
    {% endif %}

    {% set is_new = dbt_cascade._time_filter('(' ~ node.loaded_at_field ~ ')', dbt_cascade._first_load_after(since), none) %}
    {{ return(dbt_cascade._batches_where(node, is_new)) }}
{% endmacro %}


{# Like _changes_in, but for the rows that were loaded within the [start, end] pairs. #}
{% macro _loaded_within(unique_id, windows) %}
    {% set node = graph.sources[unique_id] %}
    {{ return(dbt_cascade._batches_where(node, dbt_cascade._in_windows(node, windows, '(' ~ node.loaded_at_field ~ ')'))) }}
{% endmacro %}


{% macro _batches_where(node, is_new) %}
    {% set event_time = dbt_cascade._dated_by(node) %}
    {# The freshness filter is left out: it usually keeps only recent dates, and late rows have old ones. #}
    {% set loaded %}
        select {{ event_time }} as happened_at
        from {{ dbt_cascade._stored(node) }}
        where {{ is_new }}
            and {{ dbt_cascade._has_real_date(event_time) }}
            {{- dbt_cascade._partition_filter(node) }}
    {% endset %}
    {# If the event time is a date, its whole day counts as changed. #}
    {% set type = adapter.get_column_schema_from_query(get_empty_subquery_sql(loaded))[0].dtype %}
    {% set size = 'day' if type | lower == 'date' else 'hour' %}

    {% set sql = dbt_cascade._batches_with_rows(dbt_cascade._subquery(loaded, 'loaded'), 'happened_at', size) %}
    {{ return({'problem': none, 'batch_size': size, 'batches': dbt_cascade._batch_starts(sql)}) }}
{% endmacro %}


{# Placeholders such as 9999-12-31 are in no batch. A table may also demand a filter on this column. #}
{% macro _has_real_date(event_time) %}
    {% if target.type == 'clickhouse' %}
        {# ClickHouse's types hold fewer years, and a Date cannot be compared with dbt's literal. #}
        {{ return(event_time ~ " between toDate('1971-01-01') and toDate('2105-01-01')") }}
    {% endif %}
    {{ return(dbt_cascade._time_filter(event_time, dbt_cascade._utc(1000, 1, 1), dbt_cascade._utc(9999, 1, 1))) }}
{% endmacro %}
