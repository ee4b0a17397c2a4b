{# An extra condition, ` and ...`, for a table that is partitioned by a column other than its
   event_time. It lets the warehouse skip partitions, and some tables refuse a query without it. #}
{% macro _partition_filter(node, windows=none) %}
    {% set ours = (node.config.get('meta') or node.get('meta') or {}).get('dbt_cascade') %}
    {% set given = ours.get('partition_filter') if ours is mapping else none %}
    {% if given is not none and (given is not string or not given.strip()) %}
        {% do dbt_cascade._refuse('partition_filter', node, 'meta.dbt_cascade.partition_filter', given,
            'a condition in SQL, such as "loaded_on >= \'2020-01-01\'"') %}
    {% elif given %}
        {{ return(' and (' ~ given ~ '\n)') }}
    {% endif %}

    {# On BigQuery, each batch of a microbatch model overwrites the partition of its own dates. #}
    {% set by = node.config.get('partition_by') %}
    {% set follows_batches = target.type == 'bigquery' and node.config.get('incremental_strategy') == 'microbatch' %}
    {% if not (windows and follows_batches and by is mapping) or by.get('data_type', 'date') | lower == 'int64' %}
        {{ return('') }}
    {% endif %}
    {% set column = '_PARTITIONTIME' if by.get('time_ingestion_partitioning') else by.field %}
    {{ return('' if column == node.config.event_time else ' and ' ~ dbt_cascade._in_windows(node, windows, column)) }}
{% endmacro %}
