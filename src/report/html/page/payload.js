// Reads what payload.c writes.

/** @param {Uint8Array} bytes @param {{packed: string, at: number, count: number}} column */
function unpack(bytes, { packed, at, count }) {
  const words = new Int32Array(count);
  for (let plane = 0; plane < 4; plane++)
    for (let i = 0; i < count; i++) words[i] |= bytes[at + plane * count + i] << (8 * plane);
  if (packed === "floats") return new Float32Array(words.buffer);
  for (let i = 0, sum = 0; i < count; i++)
    words[i] = sum = (sum + ((words[i] >>> 1) ^ -(words[i] & 1))) | 0;
  return words;
}

/** @param {string} id @returns {Promise<any>} */
export async function readPayload(id) {
  const script = document.getElementById(id);
  if (!script) throw new Error("the file is cut short");
  const text = atob(script.textContent ?? "");
  const compressed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) compressed[i] = text.charCodeAt(i);
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const json = new TextDecoder().decode(bytes.subarray(Number(script.dataset.jsonAt)));
  return JSON.parse(json, (_, value) => (value?.packed ? unpack(bytes, value) : value));
}
