// Spans in order of time, which do not overlap. Running totals give the exact cover of any stretch in two searches, so
// a frame costs by its pixels and not by the instructions behind them.

/** The first index from `low` on whose value is above `bound`. */
function firstAbove(values, bound, low = 0) {
  let high = values.length;
  if (low >= high || values[low] > bound) return low;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] > bound) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Spans {
  #totals = null;

  /** `about` is the series: its role, and its lane if it has one. The value of a queue or a pool is a level. */
  constructor(about, begin, end, value, row) {
    Object.assign(this, { about, begin, end, value, row, length: begin.length });
    this.isLevel = about.role === "queue" || about.role === "pool";
  }

  /** Per span, the time, or the level by time, of all before it. */
  get totals() {
    if (!this.#totals) {
      const { begin, end, value, isLevel } = this,
        totals = (this.#totals = new Float64Array(this.length + 1));
      for (let i = 0; i < this.length; i++) totals[i + 1] = totals[i] + (end[i] - begin[i]) * (isLevel ? value[i] : 1);
    }
    return this.#totals;
  }

  endingAfter(time, from = 0) {
    return firstAbove(this.end, time, from);
  }

  totalBy(time, i = this.endingAfter(time)) {
    const inside = i < this.length && time > this.begin[i] ? time - this.begin[i] : 0;
    return this.totals[i] + (inside && this.isLevel ? inside * this.value[i] : inside);
  }

  /** Adds to each column the share of its time that is covered, or its mean level. */
  addCover(columns, first, last) {
    const each = (last - first) / columns.length;
    let i = this.endingAfter(first),
      before = this.totalBy(first, i);
    for (let x = 0; x < columns.length && i < this.length; x++) {
      const time = first + (x + 1) * each,
        total = this.totalBy(time, (i = this.endingAfter(time, i)));
      columns[x] += (total - before) / each;
      before = total;
    }
    return columns;
  }

  /** The indices of those that are at least `shortest` long. Runs of shorter ones are leapt over. */
  *longerThan(shortest, first, last) {
    for (let i = this.endingAfter(first); i < this.length && this.begin[i] < last;) {
      if (this.end[i] - this.begin[i] >= shortest) yield i++;
      else i = this.endingAfter(this.begin[i] + shortest * 0.999, i + 1);
    }
  }

  /** `test` takes a value and a row. */
  where(test) {
    const kept = [];
    for (let i = 0; i < this.length; i++) if (test(this.value[i], this.row[i])) kept.push(i);
    if (kept.length === this.length) return this;
    const take = (column) => {
      const taken = new column.constructor(kept.length);
      for (let i = 0; i < kept.length; i++) taken[i] = column[kept[i]];
      return taken;
    };
    return new Spans(this.about, take(this.begin), take(this.end), take(this.value), take(this.row));
  }

  /** One span of a pipe, or null past either end. */
  at(i) {
    if (i < 0 || i >= this.length) return null;
    const { lane, role } = this.about;
    return { lane, role, begin: this.begin[i], end: this.end[i], id: this.value[i], row: this.row[i] };
  }

  /** The two that lie next to a time. */
  around(time) {
    const i = this.endingAfter(time);
    return [this.at(i - 1), this.at(i)].filter(Boolean);
  }
}
