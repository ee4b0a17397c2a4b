// Where the graph's boxes and edges go. It touches no element.
//
// An edge bends only in the gutters between columns. To cross a column it takes a lane, which has
// a place in that column just as a box has. So no edge can pass through a box.

const BOX_GAP = 16;
const LANE_GAP = 6;
const LANE_TO_BOX_GAP = 12;
const GUTTER = { least: 44, most: 320, perRise: 0.12 };
const SWEEPS = 4;

/** `sizes` maps each model to draw to its `{ width, height }`. */
function layOut(sizes) {
  const numbers = [...new Set([...sizes.keys()].map((model) => model.column))].sort(
    (a, b) => a - b,
  );
  const columns = numbers.map((number) => ({ number, slots: [], x: 0, width: 0 }));
  const places = new Map(numbers.map((number, place) => [number, place]));
  const addSlot = (place, height, model = null) => {
    const slot = { model, place, height, y: 0, before: new Set(), after: new Set() };
    columns[place].slots.push(slot);
    return slot;
  };

  const boxes = new Map();
  for (const [model, { width, height }] of sizes) {
    const place = places.get(model.column);
    boxes.set(model, addSlot(place, height, model));
    columns[place].width = Math.max(columns[place].width, width);
  }
  const routes = routeEdges(boxes, addSlot, drawnParents(sizes));
  arrange(columns.map((column) => column.slots));
  spaceColumns(columns);
  return {
    columns,
    boxes: new Map(
      [...boxes].map(([model, { place, y, height }]) => {
        const { x, width } = columns[place];
        return [model, { x, y: y - height / 2, width, height }];
      }),
    ),
    edges: routes.map((route) => ({
      from: route[0].model,
      to: route.at(-1).model,
      path: pathOf(route, columns),
    })),
  };
}

/** Returns a function that lists a model's parents. A folded parent is replaced by its parents. */
function drawnParents(drawn) {
  const known = new Map();
  return function parentsOf(model) {
    if (!known.has(model)) {
      const through = (parent) => (parent.mayFold && !drawn.has(parent) ? parentsOf(parent) : parent);
      known.set(model, [...new Set(model.parents.flatMap(through))]);
    }
    return known.get(model);
  };
}

/** Each edge as the slots that it visits. Edges share lanes at the end that has more edges. */
function routeEdges(boxes, addSlot, parentsOf) {
  const lanes = new Map();
  const routes = [];
  for (const [child, last] of boxes) {
    for (const parent of parentsOf(child).filter((model) => boxes.has(model))) {
      const route = [boxes.get(parent)];
      const owner =
        parent.children.length >= child.parents.length
          ? `from ${parent.index}`
          : `to ${child.index}`;
      for (let place = route[0].place + 1; place < last.place; place++) {
        const key = `${owner} in ${place}`;
        if (!lanes.has(key)) lanes.set(key, addSlot(place, 0));
        route.push(lanes.get(key));
      }
      route.push(last);
      for (let step = 1; step < route.length; step++) {
        route[step].before.add(route[step - 1]);
        route[step - 1].after.add(route[step]);
      }
      routes.push(route);
    }
  }
  return routes;
}

/** Sweep right and left, drawing each slot toward its neighbours, which untangles the edges. */
function arrange(columns) {
  for (const slots of columns) settle(slots, "before");
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const slots of columns.toReversed()) settle(slots, "after");
    for (const slots of columns) settle(slots, "before");
  }
}

/** Put a column's slots as near to the middle of their neighbours as they can be without touching. */
function settle(slots, side) {
  for (const slot of slots) {
    let sum = 0;
    for (const neighbour of slot[side]) sum += neighbour.y;
    slot.wish = slot[side].size ? sum / slot[side].size : slot.y;
  }
  slots.sort((a, b) => a.wish - b.wish);

  // Slots that would overlap form a run, which moves together to the mean of their wanted places.
  const runs = [];
  slots.forEach((slot, place) => {
    const above = slots[place - 1];
    slot.offset = above ? above.offset + distance(above, slot) : 0;
    const run = { first: place, count: 1, sum: slot.wish - slot.offset };
    while (runs.length && runs.at(-1).sum / runs.at(-1).count > run.sum / run.count) {
      const { first, count, sum } = runs.pop();
      Object.assign(run, { first, count: run.count + count, sum: run.sum + sum });
    }
    runs.push(run);
  });
  for (const { first, count, sum } of runs) {
    for (const slot of slots.slice(first, first + count))
      slot.y = Math.round(sum / count + slot.offset);
  }
}

function distance(above, below) {
  const gaps = [LANE_GAP, LANE_TO_BOX_GAP, BOX_GAP];
  return (above.height + below.height) / 2 + gaps[Boolean(above.model) + Boolean(below.model)];
}

/** Steep edges get a wider gutter, so that they can be told apart. */
function spaceColumns(columns) {
  let x = 0;
  for (const column of columns) {
    column.x = x;
    const rise = largest(
      column.slots.flatMap((slot) => [...slot.after].map(({ y }) => Math.abs(y - slot.y))),
    );
    x += column.width + Math.round(Math.min(GUTTER.most, GUTTER.least + rise * GUTTER.perRise));
  }
}

function pathOf(route, columns) {
  const rightOf = ({ place }) => columns[place].x + columns[place].width;
  const parts = [`M${rightOf(route[0])} ${route[0].y}`];
  for (let step = 1; step < route.length; step++) {
    const [from, to] = [route[step - 1], route[step]];
    const { x } = columns[to.place];
    // It arrives level and a little early, to meet the arrowhead.
    const middle = (rightOf(from) + x - 8) / 2;
    parts.push(
      `C${middle} ${from.y} ${middle} ${to.y} ${x - 8} ${to.y}H${to.model ? x : rightOf(to)}`,
    );
  }
  return parts.join("");
}
