// Opens what packing.py wrote.

async function unpack(text) {
  const binary = atob(text),
    packed = new Uint8Array(binary.length);
  for (let i = 0; i < packed.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const contents = JSON.parse(new TextDecoder().decode(bytes.subarray(4, at)));
  for (const table of Object.values(contents).filter((value) => value.constructor === Object)) {
    for (const [name, column] of Object.entries(table).filter(([, value]) => value.$column !== undefined)) {
      table[name] = unpackColumn(bytes.subarray(at, (at += column.$column * column.width)), column);
    }
  }
  return contents;
}

function unpackColumn(planes, { $column: count, width, rises, isSmall }) {
  const values = new (isSmall ? Int32Array : Float64Array)(count);
  for (let i = 0, last = 0; width && i < count; i++) {
    let high = 0;
    for (let plane = width - 1; plane > 0; plane--) high = high * 256 + planes[plane * count + i];
    const magnitude = high * 128 + (planes[i] >> 1),
      value = planes[i] & 1 ? -magnitude - 1 : magnitude;
    values[i] = last = rises ? last + value : value;
  }
  return values;
}
