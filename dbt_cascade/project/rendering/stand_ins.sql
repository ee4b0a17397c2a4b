{# These replace the real macros when we render offline. `_offline` is the Attempt in attempt.py. #}

{% macro is_incremental() %}
    {{ return(_offline.is_incremental()) }}
{% endmacro %}


{% macro should_full_refresh() %}
    {{ return(not _offline.is_incremental()) }}
{% endmacro %}


{% macro in_batch(column=none) %}
    {{ return(_offline.in_batch(column)) }}
{% endmacro %}


{# The last step of wref() and wsource(). #}
{% macro _read(macro, relation, parent, expand, alias) %}
    {% set widened = _offline.widened(relation, expand) %}
    {{ return(widened ~ ' ' ~ alias if alias else widened) }}
{% endmacro %}


{# dbt_utils.star(), for a parent whose columns only the warehouse knows. #}
{% macro star(from, relation_alias=false, except=[], prefix='', suffix='') %}
    {% if _offline.knows_columns(from) or prefix or suffix or varargs[2:] or kwargs.get('rename') %}
        {% set macro = adapter.dispatch('star', 'dbt_utils') %}
        {{ return(macro(from, relation_alias, except, prefix, suffix, *varargs, **kwargs)) }}
    {% endif %}
    {{ return((relation_alias ~ '.*' if relation_alias else '*') ~ _offline.without(except)) }}
{% endmacro %}


{# dbt_utils.union_relations(), without the casts to types that only the warehouse knows. #}
{% macro default__union_relations(relations, column_override, include, exclude, source_column_name, where) %}
    {% set casts = {} %}
    {% for column, type in (column_override or {}).items() %}
        {% do casts.update({column: 'cast(' ~ column ~ ' as ' ~ type ~ ') as ' ~ column}) %}
    {% endfor %}
    {% for relation in relations %}
        select
            {% if source_column_name %}'{{ loop.index }}' as {{ source_column_name }},{% endif %}
            {% for column in include %}
                {{ casts.get(column, column) }}{{ ',' if not loop.last }}
            {% else %}
                *{{ _offline.without(exclude) }}
                {% if casts %}replace ({{ casts.values() | join(', ') }}){% endif %}
            {% endfor %}
        from {{ relation }}
        {% if where %}where {{ where }}{% endif %}
        {% if not loop.last %}union all by name{% endif %}
    {% endfor %}
{% endmacro %}
