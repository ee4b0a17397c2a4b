{# The lookback and lookahead on one parent, each as {amount, unit, to}, and its offsets. #}
{% macro _reach(declaration, parent) %}
    {% set reach = {'offsets': declaration.offsets} %}
    {% for key in ('lookback', 'lookahead') %}
        {% set side = declaration[key] %}
        {% set name = parent | select('in', side.overrides) | first %}
        {% if name is defined %}
            {% set side = {'amount': side.overrides[name], 'unit': side.unit, 'to': none} %}
            {% do reach.update(offsets=[]) %}
        {% endif %}
        {% do reach.update({key: side}) %}
    {% endfor %}
    {{ return(reach) }}
{% endmacro %}


{# Each direct parent of `node`, as the names that an override may call it, most specific first. #}
{% macro _parents(node) %}
    {% set parents = [] %}
    {% for name in node.refs | map(attribute='name') | unique(case_sensitive=true) %}
        {% do parents.append([name]) %}
    {% endfor %}
    {% for source_name, table in node.sources if [source_name ~ '.' ~ table, table] not in parents %}
        {% do parents.append([source_name ~ '.' ~ table, table]) %}
    {% endfor %}
    {{ return(parents) }}
{% endmacro %}
