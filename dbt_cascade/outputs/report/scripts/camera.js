// Pan and zoom over the graph.

const FRAME = { side: 20, top: 36, bottom: 24 };
const LEGIBLE_SCALE = 0.4;
const READING_SCALE = 0.85;
const MOST_SCALE = 2.5;

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  bounds = { x: 0, y: 0, width: 1, height: 1 };
  /** Whether the reader has moved it since it was opened. */
  isMoved = false;

  constructor(stage, onMove) {
    Object.assign(this, { stage, onMove });
    onDrag(stage, (dx, dy) => this.pan(dx, dy));
    const onWheel = (event) => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return this.pan(-event.deltaX, 0);
      const { left, top } = stage.getBoundingClientRect();
      this.zoomBy(wheelZoom(event), event.clientX - left, event.clientY - top);
    };
    stage.addEventListener("wheel", onWheel, { passive: false });
  }

  get #room() {
    const { clientWidth, clientHeight } = this.stage;
    return { width: clientWidth - 2 * FRAME.side, height: clientHeight - FRAME.top - FRAME.bottom };
  }

  get #scaleToFit() {
    return clamp(
      Math.min(this.#room.width / this.bounds.width, this.#room.height / this.bounds.height),
      0.001,
      1,
    );
  }

  pan(dx, dy) {
    this.isMoved = true;
    this.#moveTo(this.x + dx, this.y + dy, this.scale);
  }

  zoomBy(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const scale = clamp(
      this.scale * factor,
      Math.min(this.scale, this.#scaleToFit / 2),
      MOST_SCALE,
    );
    const ratio = scale / this.scale;
    this.isMoved = true;
    this.#moveTo(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  fit() {
    this.isMoved = true;
    this.#centre(this.bounds, this.#scaleToFit);
  }

  /** Show all of the graph if it can be read at that size, and otherwise the part around `box`. */
  open(box) {
    this.isMoved = false;
    if (this.#scaleToFit >= LEGIBLE_SCALE || !box)
      return this.#centre(this.bounds, this.#scaleToFit);
    this.#centre(box, READING_SCALE);
  }

  /** The stage has a new size. Keep the whole graph in view if it fits, and otherwise `box`. */
  refit(box) {
    if (!this.isMoved && this.#scaleToFit >= LEGIBLE_SCALE) this.open();
    else if (box) this.reveal(box);
    else this.onMove();
  }

  /** Bring `box` into view at a size that can be read, unless it is there already. */
  reveal(box) {
    const [left, top] = [this.x + box.x * this.scale, this.y + box.y * this.scale];
    const isAcross = left >= 0 && left + box.width * this.scale <= this.stage.clientWidth;
    const isDown = top >= FRAME.top && top + box.height * this.scale <= this.stage.clientHeight;
    if (isAcross && isDown && this.scale >= LEGIBLE_SCALE / 2) return;
    this.#centre(box, this.scale >= LEGIBLE_SCALE ? this.scale : READING_SCALE);
  }

  /** Centre `box`, but stop at the graph's edges so that no room is wasted. */
  #centre(box, scale) {
    const shift = (at, size) => {
      const [room, first, whole] = [
        this.#room[size],
        this.bounds[at] * scale,
        this.bounds[size] * scale,
      ];
      if (whole <= room) return (room - whole) / 2 - first;
      return clamp(room / 2 - (box[at] + box[size] / 2) * scale, room - whole - first, -first);
    };
    this.#moveTo(
      Math.round(FRAME.side + shift("x", "width")),
      Math.round(FRAME.top + shift("y", "height")),
      scale,
    );
  }

  #moveTo(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.onMove();
  }
}
