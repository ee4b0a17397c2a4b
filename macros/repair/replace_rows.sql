{# `repair: replace` for the steps and the script. It is an operation, because no dbt flag can change
   a model's materialization. `windows` are [start, end] pairs. #}
{% macro replace_rows(unique_id, event_time, windows) %}
    {% if unique_id not in graph.nodes %}
        {% do dbt_cascade._fail('replace_rows', none, "the project has no model '" ~ unique_id ~ "'. Plan again.") %}
    {% endif %}
    {% set node = graph.nodes[unique_id] %}
    {% set table = builtins.ref(node.package_name, node.name, version=node.get('version')) %}
    {% set sql = dbt_cascade._full_sql(node) %}
    {% do dbt_cascade._replace(node, table.incorporate(type='table'), sql, event_time, windows) %}
    {% do adapter.commit() %}
{% endmacro %}


{# An operation cannot compile a model, but it can render the model's code with the model's `this` and `ref`. #}
{% macro _full_sql(node) %}
    {% set this = api.Relation.create(node.database, node.schema, node.alias) %}
    {% set names = {'this': this, 'model': node, 'ref': dbt_cascade._ref_or_subquery} %}
    {% do names.update(is_incremental=dbt_cascade._is_never_incremental, should_full_refresh=dbt_cascade._is_full_refresh) %}
    {% set saved = {} %}
    {% for name in names %}
        {% do saved.update({name: context.get(name)}) %}
    {% endfor %}
    {% do context.update(names) %}
    {% set sql = render(node.raw_code) %}
    {% do context.update(saved) %}
    {{ return(sql) }}
{% endmacro %}

{% macro _is_never_incremental() %}{{ return(false) }}{% endmacro %}
{% macro _is_full_refresh() %}{{ return(true) }}{% endmacro %}


{% macro _ref_or_subquery() %}
    {% for id in model.depends_on.nodes if id in graph.nodes %}
        {% set parent = graph.nodes[id] %}
        {% if parent.name == varargs[-1] and parent.config.materialized == 'ephemeral' %}
            {{ return('(\n' ~ dbt_cascade._full_sql(parent) ~ '\n)') }}
        {% endif %}
    {% endfor %}
    {{ return(builtins.ref(*varargs, **kwargs)) }}
{% endmacro %}
