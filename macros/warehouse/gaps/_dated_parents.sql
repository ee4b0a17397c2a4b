{# The {node, rows} of the parents that show on which dates `node` should have rows.
   A parent that cannot be queried is replaced by its own parents. So are parents with no event_time,
   unless another parent has one. They are then taken as lookup tables, and skipped. #}
{% macro _dated_parents(node, compiled, seen) %}
    {% set parents = [] %}
    {% for id in node.depends_on.nodes | default([]) if id in graph.nodes or id in graph.sources %}
        {% do parents.append(graph.nodes.get(id) or graph.sources[id]) %}
    {% endfor %}

    {% set found = [] %}
    {% for parent in parents | selectattr('config.event_time') | list or parents if parent.unique_id not in seen %}
        {% do seen.append(parent.unique_id) %}
        {% if not parent.config.event_time %}
            {% set rows = none %}
        {% elif parent.config.materialized == 'ephemeral' %}
            {% set rows = parent.unique_id in compiled and dbt_cascade._subquery(compiled[parent.unique_id], 'inlined') %}
        {% else %}
            {% set rows = dbt_cascade._stored(parent) %}
        {% endif %}

        {% if rows %}
            {% do found.append({'node': parent, 'rows': rows | string}) %}
        {% elif parent.depends_on %}
            {% do found.extend(dbt_cascade._dated_parents(parent, compiled, seen)) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
