"""Random DuckDB queries. Each gives the same rows on every run, and has the columns d, e, k and v.

`d` and `e` hold times, and `k` and `v` small numbers. Aliases are few, so that they often hide others.
"""

import random

COLUMNS = ["d", "e", "k", "v"]
TABLES = ["one", "two"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.ctes = []
        # Plain dates let proofs go through, and a proof is what can be wrong.
        self.is_plain = seed % 2 == 0

    def chance(self, odds):
        return self.random.random() < odds

    def statement(self):
        """A longer one would mostly prove nothing, and join too many rows."""
        return next(
            sql
            for sql in iter(self.any_statement, None)
            if len(sql) < (500 if self.is_plain else 900)
        )

    def any_statement(self):
        parts, self.ctes = [], []
        for _ in range(self.pick([0, 0, 1, 2])):
            name = self.pick([name for name in ("c1", "c2", "c3") if name not in self.ctes])
            parts.append(f"{name} as ({self.query(self.pick([0, 0, 1]))})")
            self.ctes.append(name)
        body = self.query(self.pick([0, 1, 1, 2]))
        return f"with {', '.join(parts)} {body}" if parts else body

    def query(self, depth):
        kinds = [self.plain, self.grouped, self.windowed, self.joined] * 3
        kinds += [self.joined, self.correlated, self.correlated, self.set_operation, self.starred]
        kinds += [self.shadowed, self.lateral, self.rare]
        return self.pick(kinds)(depth)

    def table(self, depth):
        if depth and self.chance(0.75):
            return f"({self.query(depth - 1)})"
        return self.pick(TABLES + self.ctes * 2)

    def time(self, alias=""):
        column = f"{alias}{'.' * bool(alias)}{self.pick('dddddde')}"
        return self.moved(self.moved(column)) if self.chance(0.3) else self.moved(column)

    def moved(self, time):
        if self.chance(0.8 if self.is_plain else 0.55):
            return time
        sign, count = self.pick("+-"), self.pick([1, 2, 3, 7])
        return self.pick(
            [
                f"cast({time} as date)",
                f"(cast({time} as date) {sign} {count})",
                f"({time} {sign} interval {count} day)",
                f"({time} {sign} interval {count * 5} hour)",
                f"({time} {sign} interval 1 month)",
                f"date_trunc('{self.pick(['hour', 'day', 'week', 'month'])}', {time})",
                f"last_day({time})",
            ]
        )

    def mixed_time(self, *aliases):
        a, b = (self.time(self.pick(aliases)) for _ in range(2))
        key = f"{self.pick(aliases)}.k"
        if self.chance(0.8 if self.is_plain else 0.55):
            return a
        if len(aliases) > 1 and self.chance(0.5):
            return f"coalesce({', '.join(f'{x}.d' for x in self.random.sample(aliases, len(aliases)))})"
        return self.pick(
            [
                f"coalesce({a}, {b})",
                f"least({a}, {b})",
                f"greatest({a}, {b})",
                f"case when {key} = 1 then {a} else {b} end",
                f"case when {key} = 1 then {a} end",
                f"coalesce({a}, timestamp '2024-02-20')",
            ]
        )

    def condition(self, a, b):
        x, y = self.time(a), self.time(b)
        low, high = self.random.randint(-4, 1), self.random.randint(1, 4)
        options = [f"{x} = {y}", f"cast({x} as date) = cast({y} as date)", f"{a}.d = {b}.d"] * 2 + [
            f"{x} between {y} + interval ({low}) day and {y} + interval {high} day",
            f"{x} > {y} + interval ({low}) day and {x} < {y} + interval {high} day",
            f"{x} {self.pick(['<', '<=', '>', '>=', '<>'])} {y}",
            f"{x} >= {b}.d and {x} < {b}.e",
            f"{x} is not distinct from {y}",
            f"{x} in ({y}, {self.time(b)})",
            f"date_diff('day', {x}, {y}) between {low} and {high}",
            f"cast({x} as date) - cast({y} as date) between {low} and {high}",
            f"{a}.k = {b}.k",
            f"abs(date_diff('day', {x}, {y})) < {high}",
            f"year({x}) = year({y}) and month({x}) = month({y})",
            f"{a}.d = {a}.e",
            f"not ({x} = {y})",
        ]
        found = self.pick(options)
        if self.chance(0.3):
            return f"({found} {self.pick(['and', 'and', 'or'])} {self.condition(a, b)})"
        return found

    def where(self, *aliases):
        a, b = self.pick(aliases), self.pick(aliases)
        tests = [f"{a}.v > 2", f"{a}.d is null", f"{a}.k <> 1", self.condition(a, b)]
        return f" where {self.pick(tests)}" if self.chance(0.25) else ""

    def outputs(self, *aliases, v=None):
        d, e = self.mixed_time(*aliases), self.mixed_time(*aliases)
        v = v or " + ".join(f"coalesce({alias}.v, 0)" for alias in aliases)
        return f"{d} as d, {e} as e, {self.pick(aliases)}.k as k, {v} as v"

    def plain(self, depth):
        distinct = self.pick(["", "", "distinct "])
        return f"select {distinct}{self.outputs('a')} from {self.table(depth)} a{self.where('a')}"

    def starred(self, depth):
        star = self.pick(
            ["*", "a.*", f"* replace ({self.time()} as d)", f"* replace ({self.time()} as e)"]
        )
        return f"select {star} from {self.table(depth)} a{self.where('a')}"

    def joins(self, depth):
        aliases, text = ["a"], f"{self.table(depth)} a"
        for alias in "bc"[: self.pick([1, 1, 2])]:
            kind = self.pick(["", "", "left", "left", "right", "full", "full", "semi", "anti", ","])
            table, on = (
                self.table(depth and depth - 1),
                self.condition(*self.random.sample([self.pick(aliases), alias], 2)),
            )
            if kind == "," and alias == "b":
                text += f", (select * from {table} where k = 1 and v < 3) {alias}"
            elif self.chance(0.2):
                text += f" {kind.strip(',')} join {table} {alias} using ({self.pick(['d', 'd, k', 'e'])})"
            else:
                text += f" {kind.strip(',')} join {table} {alias} on {on}"
            aliases += [] if kind in ("semi", "anti") else [alias]
        return text + self.where(*aliases), aliases

    def joined(self, depth):
        text, aliases = self.joins(depth)
        if " c " not in text and "using" not in text and self.chance(0.15):
            return f"select d, e, k, v from (select * from {text})"
        if "using (d" in text and " c " not in text and self.chance(0.6):
            return f"select d, a.e, a.k, {aliases[-1]}.v from {text}"
        return f"select {self.outputs(*aliases)} from {text}"

    def rows(self, depth):
        return (
            self.joins(depth)
            if self.chance(0.3)
            else (f"{self.table(depth)} a{self.where('a')}", ["a"])
        )

    def grouped(self, depth):
        text, aliases = self.rows(depth)
        alias = self.pick(aliases)
        key, k, v = self.mixed_time(*aliases), f"{alias}.k", f"sum({self.pick(aliases)}.v)"
        picked = f"{self.pick(['min', 'max'])}({self.time(self.pick(aliases))})"
        if self.chance(0.2):
            picked += f" filter (where {alias}.v > 3)"
        having = self.pick(["", "", " having count(*) > 1", f" having {picked} >= {key}"])
        by = [
            f"{key}, {k}",
            "1, 3",
            "all",
            f"rollup ({key}, {k})",
            f"{key}, rollup ({k})",
            f"cube ({key}, {k})",
        ]
        by += [f"grouping sets (({key}, {k}), ({key}))", f"grouping sets (({key}), ({k}))"]
        other = self.time(alias)
        return self.pick(
            [
                f"select {key} as d, {picked} as e, {k} as k, {v} as v from {text} group by {self.pick(by)}{having}"
            ]
            * 5
            + [
                f"select {picked} as d, {key} as e, 1 as k, {v} as v from {text} group by 2",
                f"select {key} as d, {other} as e, 1 as k, {v} as v from {text} group by rollup ({other}, {key})",
                f"select {key} as d, {other} as e, 1 as k, {v} as v from {text} group by {other}, rollup ({key})",
                f"select {picked} as d, {picked} as e, {k} as k, {v} as v from {text} group by 3",
                f"select {picked} as d, {picked} as e, 1 as k, {v} as v from {text}",
                f"select {picked} as d, {picked} as e, 1 as k, {v} as v from {text}"
                f" group by year({other}), month({other})",
            ]
        )

    def window(self, aliases):
        alias = self.pick(aliases)
        keys = self.pick(
            [
                [],
                [f"{alias}.k"],
                [self.time(alias)],
                [f"date_trunc('week', {alias}.d)", f"{alias}.k"],
            ]
        )
        over = f"partition by {', '.join(keys)} " if keys else ""
        order = f"order by {self.time(alias)} {self.pick(['', 'desc'])} {self.pick(['', '', 'nulls first'])}"
        total = ", ".join([order, *(f"{a}.{column}" for a in aliases for column in COLUMNS)])

        def frame(unit):
            ends = [
                "unbounded preceding",
                f"{unit(3)} preceding",
                f"{unit(1)} preceding",
                "current row",
            ]
            ends += [f"{unit(1)} following", f"{unit(2)} following", "unbounded following"]
            first = self.random.randrange(6)
            return f"between {ends[first]} and {ends[self.random.randrange(max(first, 1), 7)]}"

        unit = self.pick(["day", "day", "hour", "month"])
        ranged = (
            f"sum({alias}.v) over ({over}{order} range {frame(lambda n: f'interval {n} {unit}')})"
        )
        ranks = [
            "row_number()",
            f"lag({alias}.v)",
            f"lead({alias}.v, 2)",
            f"lag({alias}.v, -1)",
            "ntile(3)",
        ]
        ranks += [f"first_value({alias}.v)", f"last_value({alias}.v)"]
        return self.pick(
            [
                *[ranged] * 3,
                f"sum({alias}.v) over ({over})",
                f"sum({alias}.v) over ({over}{order})",
                f"sum({alias}.v) over ({over}{total} rows {frame(str)})",
                f"{self.pick(ranks)} over ({over}{total})",
                f"{self.pick(['rank()', 'dense_rank()', 'cume_dist()'])} over ({over}{order})",
            ]
        )

    def windowed(self, depth):
        text, aliases = self.rows(depth)
        window, a = self.window(aliases), aliases[0]
        function, over = window.split(" over ")
        picked = f"{self.pick(['min', 'max'])}({self.time(a)}) over {self.window(aliases).split(' over ')[1]}"
        return self.pick(
            [f"select {self.outputs(*aliases, v=window)} from {text}"] * 3
            + [
                f"select {self.outputs(*aliases, v=f'{function} over w')} from {text} window w as {over}",
                f"select {self.outputs(*aliases)} from {text} qualify {window} <= 2",
                f"select {picked} as d, {a}.d as e, {a}.k as k, {window} as v from {text}",
            ]
        )

    def correlated(self, depth):
        inner = self.pick("bba")
        source = (
            f"from {self.table(depth and depth - 1)} {inner} where {self.condition('a', inner)}"
        )
        listed = f"select {self.time('b')} from {self.table(depth and depth - 1)} b where b.v < 4"
        negation = self.pick(["", "not "])
        test = self.pick(
            [f"{negation}exists (select 1 {source})", f"{self.time('a')} {negation}in ({listed})"]
        )
        scalar = self.pick(
            [
                f"(select sum({inner}.v) {source})",
                "(select sum(v) from two)",
                f"cast({test} as int)",
            ]
        )
        table = self.table(depth)
        return self.pick(
            [
                f"select {self.outputs('a')} from {table} a where {test}",
                f"select {self.outputs('a', v=scalar)} from {table} a",
                f"select {self.time('a')} as d, min(a.e) as e, 1 as k, sum({scalar}) as v from {table} a group by 1",
            ]
        )

    def lateral(self, depth):
        source = f"from {self.table(0)} b where {self.condition('a', 'b')}"
        inner = self.pick(
            [
                f"select b.* {source}",
                f"select b.* {source} order by b.d desc, b.e, b.k, b.v limit 1",
                f"select max(b.d) as d, min(a.d + interval 1 day + (b.d - b.d)) as e, 1 as k, count(*) as v {source}",
                f"select b.d, a.d as e, b.k, sum(b.v) as v {source} group by b.d, b.k",
            ]
        )
        join = self.pick(
            [f", lateral ({inner}) c", f", ({inner}) c", f" left join lateral ({inner}) c on true"]
        )
        return f"select {self.outputs('a', 'c')} from {self.table(depth)} a{join}"

    def set_operation(self, depth):
        kind = self.pick(
            [
                "union all",
                "union all",
                "union",
                "except",
                "except all",
                "intersect",
                "union all by name",
            ]
        )
        first = self.query(depth - 1) if depth else self.plain(0)
        second = self.pick(
            [self.plain(depth), f"select e, d, k, v from {self.table(depth)}", self.starred(depth)]
        )
        return f"({first}) {kind} ({second})"

    def shadowed(self, depth):
        table, time = self.table(depth), self.time()
        name = self.pick(["d", "e", "x"])
        order = "a.d, a.e, a.k, a.v"
        inner = self.pick(
            [
                f"select {time} as {name}, a.e as y, k, sum(v) over (partition by {name}) as v from {table} a",
                f"select {time} as {name}, min(a.d) as y, 1 as k, sum(sum(v)) over (partition by {name}) as v"
                f" from {table} a group by {self.pick(['1', name, f'1, {name}', f'{name}, a.d'])}",
                f"select {time} as {name}, {name} as y, k, v from {table} a where {name} <= e",
                f"select {time} as {name}, min(a.d) as y, 1 as k, sum(v) as v from {table} a group by {name}, a.d",
                f"select {time} as {name}, a.d as y, k, v from {table} a"
                f" qualify count(*) over (partition by {name}) > 1",
                f"select distinct on ({name}) {time} as {name}, a.d as y, k, v from {table} a order by {name}, {order}",
                f"select distinct on (k) {time} as {name}, a.d as y, k, v from {table} a "
                f"order by k, {name} desc, {order}",
            ]
        )
        if self.chance(0.3):
            cte = self.pick(["c1", "c2"])
            return f"select * from (with {cte} as ({self.plain(0)}) select * from {cte}) a"
        renamed = f"select d, e, k, v from ({inner}) t(e, d, k, v)"
        return self.pick([f"select {name} as d, y as e, k, v from ({inner})", renamed])

    def rare(self, depth):
        table = self.table(depth)
        rates = f"(select d, min(e) as e, 1 as k, sum(v) as v from {self.table(0)} group by d)"
        return self.pick(
            [
                f"select * from (select * from {table} order by v, d, e, k limit 9)",
                f"select {self.outputs('a', 'b')} from {table} a asof {self.pick(['', 'left'])} join {rates} b"
                f" on a.d {self.pick(['>=', '>', '<='])} b.d",
                f"select {self.outputs('a', v='a.v + u.n')} from {table} a, unnest([1, a.k]) u(n)",
                f"select u.t as d, a.d as e, k, v from {table} a, unnest([a.d, a.e]) u(t)",
                f"select d, d as e, x as k, y as v from (select d, k, v from {table})"
                " pivot (sum(v) for k in (1 as x, 2 as y))",
                f"select * from (with recursive r as (select d::timestamp as d, e, k, v from {table} union all"
                " select d + interval 2 day, e, k + 1, v from r where k < 3) select * from r)",
                f"select {self.outputs('a', 'b', 'c')} from {table} a left join"
                f" (one b {self.pick(['', 'full'])} join two c using (d)) on {self.condition('a', 'c')}",
                f"select {self.outputs('a', 'b')} from {table} a natural join (select d, e, k, v from two) b",
                f"select {self.outputs('a')} from {table} a join two b on a.d = b.d"
                " and b.v in (select v from one where k = 1 and v < 3)",
            ]
        )
