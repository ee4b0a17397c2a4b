{# Print every declared window, or one model's, or what its batch on `date` reads. #}
{% macro describe(model=none, date=none) %}
    {% set models = graph.nodes.values() | selectattr('resource_type', 'eq', 'model') | sort(attribute='unique_id') %}
    {% if model is none and date is not none %}
        {% do dbt_cascade._fail('describe', none,
            "a date needs a model. Give both: --args '{model: NAME, date: " ~ date ~ "}'") %}
    {% endif %}

    {% for node in models if (
        dbt_cascade._declaration('describe', node).has_window if model is none
        else model in (node.name, dbt_cascade._label(node), node.package_name ~ '.' ~ dbt_cascade._label(node))
    ) %}
        {% do print(dbt_cascade._description(node, date)) %}
    {% else %}
        {% if model is not none %}
            {% do dbt_cascade._fail('describe', none, "there is no model '" ~ model ~ "'."
                ~ dbt_cascade._suggestion(model, models | map(attribute='name'))) %}
        {% endif %}
        {% do print('No model declares a window in meta.zhao.') %}
    {% endfor %}
{% endmacro %}


{# `orders`, `kpi.v2` or `raw.events`. #}
{% macro _label(node) %}
    {% if node.resource_type == 'source' %}
        {{ return(node.source_name ~ '.' ~ node.name) }}
    {% endif %}
    {{ return(node.name ~ ('' if node.get('version') is none else '.v' ~ node.version)) }}
{% endmacro %}
