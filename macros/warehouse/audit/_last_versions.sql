{# Where dbt merges on a key across batches, the table keeps only the row of each key's last batch.
   Rows of weight 0 come from batches that are not compared. They only show that a key appears again later.

   Equal rows cancel out first, in the order of their keys, so that one sort also serves the window. #}
{% macro _last_versions(rows, names, moving_key) %}
    {% set keys = [] %}
    {% for _ in moving_key %}
        {% do keys.append('key_' ~ loop.index) %}
    {% endfor %}
    {% set by_key = keys | join(', ') %}
    {% set is_last = 'batch_start = last_batch or ' ~ keys | join(' is null or ') ~ ' is null' %}
    {% set surplus = 'times_stored - case when ' ~ is_last ~ ' then times_given else 0 end' %}
    select {{ names }}, {{ surplus }} as weight
    from (
        select
            {{ by_key }},
            {{ names }},
            count(case when weight = 1 then 1 end) as times_stored,
            count(case when weight = -1 then 1 end) as times_given,
            max(case when min(weight) < 1 then batch_start end) over (partition by {{ by_key }}) as last_batch
        from ({{ rows }} {{ dbt_cascade._sorted_for_grouping(by_key ~ ', ' ~ names) }}) as every_version
        group by {{ by_key }}, {{ names }}
    ) as versions
    where {{ surplus }} <> 0
{% endmacro %}
