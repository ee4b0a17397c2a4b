{# The {start, end} of the batch that dbt is running, or none. #}
{% macro _batch() %}
    {# dbt 1 leaves model.batch undefined outside a batch. dbt 2 defines it, but with no id. #}
    {% if not (execute and model and model.batch and model.batch.id) %}
        {{ return(none) }}
    {% endif %}
    {{ return({'start': model.batch.event_time_start, 'end': model.batch.event_time_end}) }}
{% endmacro %}


{# The event_time of a model, seed or source as SQL: quoted if its column says `quote: true`. #}
{% macro _event_time(node) %}
    {% set name = node.config.event_time %}
    {% set is_quoted = name in node.columns and node.columns[name].quote %}
    {{ return(adapter.quote(name) if is_quoted else name) }}
{% endmacro %}
