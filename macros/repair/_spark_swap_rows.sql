{# Parquet and Hive tables cannot delete rows, so there the table is written again from a copy. #}
{% macro spark___swap_rows(node, table, staged, columns, within) %}
    {% if target.type == 'databricks' or node.config.get('file_format') in ('delta', 'hudi', 'iceberg') %}
        {{ return(dbt_cascade.default___swap_rows(node, table, staged, columns, within)) }}
    {% endif %}
    {% set copy = table.incorporate(path={'identifier': table.identifier ~ '__dbt_cascade_copy'}) %}
    {# An existing copy is never dropped: after a failed overwrite, it may be the only complete data. #}
    {% call statement('copy') %}
        create table {{ copy }} using parquet as
        select {{ columns }} from {{ table }} where not coalesce({{ within }}, false)
        union all
        select {{ columns }} from {{ staged }}
    {% endcall %}
    {% call statement('overwrite') %}insert overwrite table {{ table }} select {{ columns }} from {{ copy }}{% endcall %}
    {% do dbt_cascade._drop_emptied_partitions(node, table, copy) %}
    {% call statement('drop_copy') %}drop table {{ copy }}{% endcall %}
{% endmacro %}


{# A dynamic overwrite keeps the partitions that get no rows. We do not change the overwrite mode,
   because other models may share the session. #}
{% macro _drop_emptied_partitions(node, table, copy) %}
    {% set by = node.config.get('partition_by') or [] %}
    {% set names = by.split(',') | map('trim') | list if by is string else by %}
    {% set as_text = [] %}
    {% for name in names %}
        {# The prefix keeps dbt from reading a value such as 007 as a number. #}
        {% do as_text.append("concat('=', cast(" ~ name ~ ' as string)) as value_' ~ loop.index) %}
    {% endfor %}
    {% set select = 'select ' ~ as_text | join(', ') ~ ' from ' %}
    {% for row in (run_query(select ~ table ~ ' except ' ~ select ~ copy).rows if names else []) %}
        {% call statement('drop_partition') %}
            alter table {{ table }} drop if exists partition (
                {%- for value in row -%}
                    {{ names[loop.index0] }} = {{ "'" ~ value[1:] | replace('\\', '\\\\') | replace("'", "\\'") ~ "'" if value else 'null' }}
                    {{- ', ' if not loop.last -}}
                {%- endfor -%}
            )
        {% endcall %}
    {% endfor %}
{% endmacro %}
