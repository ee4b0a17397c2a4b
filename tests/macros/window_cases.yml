# The macros and the planner must both pass every case here.

# `zhao` makes `batch` read `reads` of the parent: the model `a`, or the source `raw.events`.
# Ranges are half-open, and `null` is an open end. With offsets, `reads` is the one range that
# wref() gives, and `follows` holds the dates in it that the planner follows.
reads:
  no_block:            {zhao: null, batch: [2026-07-07, 2026-07-08], reads: [2026-07-07, 2026-07-08]}
  empty_block:         {zhao: {}, batch: [2026-07-07, 2026-07-08], reads: [2026-07-07, 2026-07-08]}
  days_back:           {zhao: {lookback: 6}, batch: [2026-07-07, 2026-07-08], reads: [2026-07-01, 2026-07-08]}
  days_both_ways:      {zhao: {lookback: 3, lookahead: 4}, batch: [2026-07-01, 2026-07-02], reads: [2026-06-28, 2026-07-06]}
  merged_batches:      {zhao: {lookback: 6, lookahead: 1, merge_batches: 31}, batch: [2026-07-01, 2026-08-01], reads: [2026-06-25, 2026-08-02]}
  hours:               {zhao: {lookback: 5, lookback_unit: hour, lookahead: 30, lookahead_unit: hour}, batch: [2026-07-01 02:00:00, 2026-07-01 03:00:00], reads: [2026-06-30 21:00:00, 2026-07-02 09:00:00]}
  days_keep_the_hour:  {zhao: {lookback: 1}, batch: [2026-07-01 02:00:00, 2026-07-01 03:00:00], reads: [2026-06-30 02:00:00, 2026-07-01 03:00:00]}
  a_unit_for_each_side: {zhao: {lookback: 2, lookback_unit: week, lookahead: 2}, batch: [2026-07-15, 2026-07-16], reads: [2026-07-01, 2026-07-18]}

  month_back_from_31st: {zhao: {lookback: 1, lookback_unit: month}, batch: [2026-03-31, 2026-04-01], reads: [2026-02-28, 2026-04-01]}
  month_back_leap_year: {zhao: {lookback: 1, lookback_unit: month}, batch: [2028-03-31, 2028-04-01], reads: [2028-02-29, 2028-04-01]}
  month_on_from_31st:  {zhao: {lookahead: 1, lookahead_unit: month}, batch: [2026-01-30, 2026-01-31], reads: [2026-01-30, 2026-03-01]}
  months_round_outward: {zhao: {lookback: 1, lookback_unit: month, lookahead: 1, lookahead_unit: month}, batch: [2026-07-15 13:00:00, 2026-07-15 14:00:00], reads: [2026-06-15, 2026-08-16]}
  no_months_round_nothing: {zhao: {lookback: 0, lookback_unit: month, lookahead: 1, lookahead_unit: hour}, batch: [2026-07-15 13:00:00, 2026-07-15 14:00:00], reads: [2026-07-15 13:00:00, 2026-07-15 15:00:00]}
  quarters:            {zhao: {lookback: 2, lookback_unit: quarter, lookahead: 3, lookahead_unit: quarter}, batch: [2026-05-31, 2026-06-01], reads: [2025-11-30, 2027-03-01]}
  years_from_leap_day: {zhao: {lookback: 1, lookback_unit: year, lookahead: 1, lookahead_unit: year}, batch: [2028-02-29, 2028-03-01], reads: [2027-02-28, 2029-03-01]}

  month_to_date:       {zhao: {lookback_to: month}, batch: [2026-07-15, 2026-07-16], reads: [2026-07-01, 2026-07-16]}
  whole_day:           {zhao: {lookback_to: day, lookahead_to: day}, batch: [2026-07-15 13:00:00, 2026-07-15 14:00:00], reads: [2026-07-15, 2026-07-16]}
  weeks_start_monday:  {zhao: {lookback_to: week, lookahead_to: week}, batch: [2026-07-05, 2026-07-06], reads: [2026-06-29, 2026-07-06]}
  quarter_and_year:    {zhao: {lookback_to: quarter, lookahead_to: year}, batch: [2026-08-15, 2026-08-16], reads: [2026-07-01, 2027-01-01]}
  amount_before_to:    {zhao: {lookback: 2, lookback_to: month, lookahead: 31, lookahead_to: month}, batch: [2026-07-01, 2026-07-02], reads: [2026-06-01, 2026-09-01]}

  all_before:          {zhao: {lookback: all, lookback_to: week}, batch: [2026-07-07, 2026-07-08], reads: [null, 2026-07-08]}
  all_after:           {zhao: {lookahead: " ALL "}, batch: [2026-07-07, 2026-07-08], reads: [2026-07-07, null]}
  all_of_it:           {zhao: {lookback: all, lookahead: all}, batch: [2026-07-07, 2026-07-08], reads: [null, null]}

  loose_spelling:      {zhao: {lookback: " 6 ", lookback_unit: " Days ", lookahead: 1.0, lookahead_unit: WEEK, lookahead_to: Months}, batch: [2026-07-07, 2026-07-08], reads: [2026-07-01, 2026-08-01]}
  other_keys:          {zhao: {lookback: "06.0", cumulative: false, trimmed: "False", sparse: true, audit: " TRUE ", merge_batches: "2.0"}, batch: [2026-07-07, 2026-07-08], reads: [2026-07-01, 2026-07-08]}
  most_hours_and_days: {zhao: {lookback: 878400, lookback_unit: hour, lookahead: 36600}, batch: [2026-07-01, 2026-07-02], reads: [1926-04-17, 2126-09-16]}
  most_weeks_and_months: {zhao: {lookback: 5228, lookback_unit: week, lookahead: 1200, lookahead_unit: month}, batch: [2026-07-01, 2026-07-02], reads: [1926-04-21, 2126-07-02]}
  most_quarters_and_years: {zhao: {lookback: 400, lookback_unit: quarter, lookahead: 100, lookahead_unit: year}, batch: [2026-07-01, 2026-07-02], reads: [1926-07-01, 2126-07-02]}

  override_keeps_unit: {zhao: {lookback: 4, lookback_unit: week, lookahead: 1, lookback_overrides: {a: 1}}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-01, 2026-07-10]}
  override_drops_to:   {zhao: {lookahead_to: month, lookahead_overrides: {a: "2"}}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-08, 2026-07-11]}
  override_to_zero:    {zhao: {lookback: 6, lookback_to: year, lookback_overrides: {a: 0}}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-08, 2026-07-09]}
  override_to_all:     {zhao: {lookback_overrides: {a: all}}, batch: [2026-07-08, 2026-07-09], reads: [null, 2026-07-09]}
  override_of_others:  {zhao: {lookback: 1, lookback_overrides: {no_block: 9, raw.events: 9, events: 9, a_seed: 9}}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-07, 2026-07-09]}
  source_by_table:     {parent: raw.events, zhao: {lookback: 1, lookback_overrides: {events: 3}}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-05, 2026-07-09]}
  full_source_name_wins: {parent: raw.events, zhao: {lookback_overrides: {events: 3, raw.events: 5}}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-03, 2026-07-09]}

  week_and_year_ago:   {zhao: {offsets: [0, -7 days, -1 year]}, batch: [2026-07-08, 2026-07-09], reads: [2025-07-08, 2026-07-09], follows: [[2025-07-08, 2025-07-09], [2026-07-01, 2026-07-02], [2026-07-08, 2026-07-09]]}
  offsets_both_ways:   {zhao: {offsets: [-2, "+1 Week", " 36HOURS ", 3.0]}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-06, 2026-07-16], follows: [[2026-07-06, 2026-07-07], [2026-07-09 12:00:00, 2026-07-10 12:00:00], [2026-07-11, 2026-07-12], [2026-07-15, 2026-07-16]]}
  offset_into_a_short_month: {zhao: {offsets: [-1 month]}, batch: [2026-03-30, 2026-03-31], reads: [2026-02-28, 2026-03-31], follows: [[2026-02-28, 2026-03-01]]}
  offset_out_of_a_short_month: {zhao: {offsets: [1 month]}, batch: [2026-02-28, 2026-03-01], reads: [2026-02-28, 2026-04-01], follows: [[2026-03-28, 2026-04-01]]}
  only_offset_zero:    {zhao: {offsets: [0]}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-08, 2026-07-09]}
  a_window_around_each_offset: {zhao: {offsets: [-1 year], lookback: 2}, batch: [2026-07-08, 2026-07-09], reads: [2025-07-06, 2026-07-09], follows: [[2025-07-06, 2025-07-09], [2026-07-06, 2026-07-09]]}
  override_drops_offsets: {zhao: {offsets: [-1 year], lookahead_overrides: {a: 1}}, batch: [2026-07-08, 2026-07-09], reads: [2026-07-08, 2026-07-10]}

# Both refuse `zhao`, and both messages hold `says`.
refused:
  block_is_a_number:   {zhao: 6, says: "meta.zhao must be a mapping, such as {lookback: 6}, but is 6"}
  block_is_false:      {zhao: false, says: meta.zhao must be a mapping}
  block_is_a_list:     {zhao: [], says: meta.zhao must be a mapping}
  misspelt_key:        {zhao: {lookbak: 6}, says: "no key 'lookbak'. Did you mean 'lookback'?"}
  upper_case_key:      {zhao: {Lookahead: 6}, says: "no key 'Lookahead'. Did you mean 'lookahead'?"}
  strange_key:         {zhao: {window: 6}, says: "no key 'window'. The keys are lookback, "}
  negative:            {zhao: {lookback: -1}, says: "meta.zhao.lookback must be a whole number from 0, or all, but is -1"}
  fraction:            {zhao: {lookahead: 1.5}, says: but is 1.5}
  fraction_as_text:    {zhao: {lookback: "1.5"}, says: "but is '1.5'"}
  boolean_amount:      {zhao: {lookback: true}, says: but is True}
  null_amount:         {zhao: {lookback: null}, says: but is empty}
  blank_amount:        {zhao: {lookback: ""}, says: "but is ''"}
  amount_with_unit:    {zhao: {lookback: 6 days}, says: "but is '6 days'"}
  amount_in_a_list:    {zhao: {lookback: [6]}, says: "but is [6]"}
  too_many_hours:      {zhao: {lookback: 878401, lookback_unit: hour}, says: over 100 years}
  too_many_days:       {zhao: {lookahead: 36601}, says: "meta.zhao.lookahead is 36601 days, which is over 100 years"}
  too_many_weeks:      {zhao: {lookback: 5229, lookback_unit: week}, says: over 100 years}
  too_many_months:     {zhao: {lookback: 1201, lookback_unit: month}, says: over 100 years}
  too_many_quarters:   {zhao: {lookback: 401, lookback_unit: quarter}, says: over 100 years}
  too_many_years:      {zhao: {lookback_unit: year, lookback_overrides: {a: 101}}, says: meta.zhao.lookback_overrides.a is 101 years}
  unknown_unit:        {zhao: {lookback: 1, lookback_unit: minute}, says: "must be hour, day, week, month, quarter or year, but is 'minute'"}
  two_plurals:         {zhao: {lookahead_unit: dayss}, says: "but is 'dayss'"}
  null_unit:           {zhao: {lookback_unit: null}, says: but is empty}
  to_the_hour:         {zhao: {lookback_to: hour}, says: "meta.zhao.lookback_to must be day, week, month, quarter or year"}
  null_to:             {zhao: {lookahead_to: null}, says: but is empty}
  overrides_in_a_list: {zhao: {lookback_overrides: [a]}, says: must be a mapping of parent names to amounts}
  null_overrides:      {zhao: {lookahead_overrides: null}, says: but is empty}
  negative_override:   {zhao: {lookback_overrides: {a: -2}}, says: meta.zhao.lookback_overrides.a must be a whole number}
  switch_is_a_number:  {zhao: {trimmed: 1}, says: "meta.zhao.trimmed must be true or false, but is 1"}
  switch_is_a_word:    {zhao: {cumulative: "yes"}, says: meta.zhao.cumulative must be true or false}
  null_switch:         {zhao: {sparse: null}, says: but is empty}
  offsets_not_a_list:  {zhao: {offsets: -7 days}, says: "meta.zhao.offsets must be a list, such as [0, -7 days, -1 year], but is '-7 days'"}
  offsets_by_parent:   {zhao: {offsets: {a: [0]}}, says: meta.zhao.offsets must be a list}
  no_offsets:          {zhao: {offsets: []}, says: "but is []"}
  null_offsets:        {zhao: {offsets: null}, says: but is empty}
  offset_in_minutes:   {zhao: {offsets: [0, -5 minutes]}, says: "meta.zhao.offsets.1 must be a whole number and a unit, such as -7 days, but is '-5 minutes'"}
  offset_of_all:       {zhao: {offsets: [all]}, says: "but is 'all'"}
  fraction_offset:     {zhao: {offsets: [1.5]}, says: but is 1.5}
  boolean_offset:      {zhao: {offsets: [true]}, says: but is True}
  too_far_an_offset:   {zhao: {offsets: [-101 years]}, says: "meta.zhao.offsets.0 is -101 years, which is over 100 years"}
  merge_none:          {zhao: {merge_batches: 0}, says: meta.zhao.merge_batches must be a whole number from 1}
  merge_all:           {zhao: {merge_batches: all}, says: meta.zhao.merge_batches must be a whole number from 1}
  merge_true:          {zhao: {merge_batches: true}, says: but is True}
