// What is wrong with the graph, judged from where the browser has drawn it.
() => {
  const scale = document.querySelector(".edges").getScreenCTM().a;
  const boxes = [...document.querySelectorAll(".box:not([hidden])")].map((box) => ({
    number: box.id.replace("box-", ""),
    rect: box.getBoundingClientRect(),
  }));
  const holds = ({ rect }, { x, y }, margin) =>
    x > rect.left - margin && x < rect.right + margin && y > rect.top - margin && y < rect.bottom + margin;

  const faults = new Set();
  for (const edge of document.querySelectorAll(".edges path")) {
    const { from, to } = edge.dataset;
    const [length, toScreen] = [edge.getTotalLength(), edge.getScreenCTM()];
    const pointAt = (distance) => edge.getPointAtLength(distance).matrixTransform(toScreen);
    for (const [number, distance] of [[from, 0], [to, length]]) {
      const box = boxes.find((each) => each.number === number);
      if (!holds(box, pointAt(distance), 2 * scale)) faults.add(`${from}-${to} misses ${number}`);
    }
    const others = boxes.filter(({ number }) => number !== from && number !== to);
    for (let distance = 0; distance < length; distance += 10) {
      const point = pointAt(distance);
      const crossed = others.find((box) => holds(box, point, 2 * scale));
      if (crossed) faults.add(`${from}-${to} crosses ${crossed.number}`);
    }
  }
  return [...faults];
}
