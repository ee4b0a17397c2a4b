{# A dict that the batches of this model share, for work that is needed once a run.
   Of all that a macro can reach, only `graph` outlives a batch. dbt 2 keeps that read-only. #}
{% macro _memo() %}
    {% if graph.setdefault is undefined %}
        {{ return({}) }}
    {% endif %}
    {{ return(graph.setdefault('dbt_cascade', {}).setdefault(invocation_id ~ ' ' ~ model.unique_id, {})) }}
{% endmacro %}
