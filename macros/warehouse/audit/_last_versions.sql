{# Where dbt merges on a key across batches, the table keeps only the row of each key's last batch.
   Rows of weight 0 come from batches that are not compared. They only show that a key appears again later. #}
{% macro _last_versions(rows, moving_key) %}
    {% set keys = [] %}
    {% for _ in moving_key %}
        {% do keys.append('key_' ~ loop.index) %}
    {% endfor %}
    select *
    from (
        select *, max(case when weight < 1 then batch_start end) over (partition by {{ keys | join(', ') }}) as last_batch
        from ({{ rows }}) as every_version
    ) as versions
    where weight = 1 or (weight = -1 and (batch_start = last_batch or {{ keys | join(' is null or ') }} is null))
{% endmacro %}
