{# The whole batches that the running no_missing_batches test covers, or none if there is nothing to test. #}
{% macro _span_to_test(start, end) %}
    {# --empty and --sample leave batches out on purpose. #}
    {% if not execute or invocation_args_dict.get('empty') or invocation_args_dict.get('sample') %}
        {{ return(none) }}
    {% endif %}

    {% set macro = 'no_missing_batches' %}
    {% set node = graph.nodes.get(model.attached_node) %}
    {% if not (node and node.config.event_time and node.config.batch_size and node.config.begin) %}
        {% do dbt_cascade._fail(macro, node or model,
            'there are no batches to test. Put this test on a model that sets event_time, batch_size and begin.') %}
    {% elif dbt_cascade._declaration(macro, node).sparse %}
        {% do dbt_cascade._fail(macro, node,
            'meta.zhao.sparse says that empty batches are normal here. Remove that setting or this test.') %}
    {% endif %}

    {% set size = node.config.batch_size %}
    {# dbt reads begin as UTC, whatever offset it has. #}
    {% set begin = (node.config.begin | string)[:19] %}
    {% set first = dbt_cascade._instant(macro, node, 'start', begin if start is none else start) %}
    {% set last = none if end is none else dbt_cascade._instant(macro, node, 'end', end, is_end=true) %}
    {% if last and last.timestamp() <= first.timestamp() %}
        {% do dbt_cascade._refuse(macro, node, 'end', end | string, 'after the start, ' ~ (start or begin)) %}
    {% endif %}
    {{ return({
        'node': node,
        'event_time': dbt_cascade._event_time(node),
        'batch_size': size,
        'start': dbt_cascade._floor(first, size),
        'end': last and dbt_cascade._floor(last, size),
    }) }}
{% endmacro %}
