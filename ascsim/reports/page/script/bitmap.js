// Pixels that are written directly, which is many times faster than a rectangle for each.

const rgb = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

class Bitmap {
  #canvas = document.createElement("canvas");

  clear(width, height) {
    [this.width, this.height] = [Math.max(1, width), Math.max(1, height)];
    if (this.image?.width !== this.width || this.image.height !== this.height) {
      Object.assign(this.#canvas, { width: this.width, height: this.height });
      this.image = new ImageData(this.width, this.height);
    }
    this.image.data.fill(255);
  }

  /** A band whose strength follows `cover`. Any cover shows at least `faintest`. Its rows must be alike so far. */
  shade(top, height, cover, colour, strength = 1, faintest = 0.12) {
    const { data } = this.image,
      [red, green, blue] = rgb(colour),
      pitch = 4 * this.width;
    const first = Math.max(top, 0),
      last = Math.min(top + height, this.height);
    if (first >= last) return;
    for (let x = 0, at = first * pitch; x < this.width; x++, at += 4) {
      if (!(cover[x] > 1e-7)) continue;
      const alpha = strength * (faintest + (1 - faintest) * Math.min(cover[x], 1));
      data[at] += (red - data[at]) * alpha;
      data[at + 1] += (green - data[at + 1]) * alpha;
      data[at + 2] += (blue - data[at + 2]) * alpha;
    }
    for (let y = first + 1; y < last; y++) data.copyWithin(y * pitch, first * pitch, (first + 1) * pitch);
  }

  /** Columns that rise from the foot of a band, which a level of `full` fills. */
  columns(top, height, levels, full, colour) {
    const pixels = new Uint32Array(this.image.data.buffer),
      foot = Math.min(top + height, this.height);
    const [pixel] = new Uint32Array(Uint8Array.of(...rgb(colour), 255).buffer);
    for (let x = 0; x < this.width; x++) {
      const rise = levels[x] > 1e-7 ? clamp(Math.round((height * levels[x]) / full), 1, height) : 0;
      for (let y = Math.max(0, top + height - rise); y < foot; y++) pixels[y * this.width + x] = pixel;
    }
  }

  drawOn(pen, x) {
    this.#canvas.getContext("2d").putImageData(this.image, 0, 0);
    pen.drawImage(this.#canvas, x, 0);
  }
}
