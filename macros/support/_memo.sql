{# A dict that the batches of this model share, for work that is needed once a run.
   `graph` is the only variable that outlives a batch. In dbt 2 it is read-only, so nothing is shared. #}
{% macro _memo() %}
    {% if graph.setdefault is undefined %}
        {{ return({}) }}
    {% endif %}
    {{ return(graph.setdefault('dbt_cascade', {}).setdefault(invocation_id ~ ' ' ~ model.unique_id, {})) }}
{% endmacro %}
