{# Print the batches that have no rows although their parents do, and how to plan for them. #}
{% macro find_gaps(model=none, as_of=none) %}
    {% set until = dbt_cascade._instant('find_gaps', none, 'as_of', as_of or run_started_at, is_end=true) %}
    {% set models = graph.nodes.values() | selectattr('resource_type', 'eq', 'model') | list %}
    {% set batched = models
        | selectattr('config.materialized', 'eq', 'incremental')
        | selectattr('config.incremental_strategy', 'eq', 'microbatch') %}

    {% set findings = [] %}
    {% for node in dbt_cascade._named('find_gaps', batched, model, 'microbatch model') %}
        {% set answer = dbt_cascade._gaps_in(node.unique_id, until) %}
        {% set is_shared = models | selectattr('name', 'eq', node.name) | rejectattr('package_name', 'eq', node.package_name) | list %}
        {% set name = (node.package_name ~ '.' if is_shared else '') ~ dbt_cascade._label(node) %}
        {% if answer.problem %}
            {% do print(name ~ ' was not searched: ' ~ answer.problem) %}
        {% elif answer.batches or answer.is_missing %}
            {% do findings.append(dict(answer, name=name, batch_size=node.config.batch_size)) %}
        {% endif %}
    {% endfor %}

    {% if findings %}
        {% do dbt_cascade._print_findings('model', findings) %}
    {% else %}
        {% do print('No gaps were found.') %}
    {% endif %}
{% endmacro %}
