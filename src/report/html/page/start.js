// The one plain script. It unpacks the modules, and gives them an import map, by which they find
// each other with no bundler.
(async () => {
  const packed = atob(document.getElementById("modules")?.textContent ?? "");
  const stream = new Blob([Uint8Array.from(packed, (byte) => byte.charCodeAt(0))]).stream();
  const modules = await new Response(stream.pipeThrough(new DecompressionStream("deflate"))).json();
  const imports = Object.fromEntries(Object.entries(modules).map(([name, text]) =>
    [name, `data:text/javascript;charset=utf-8,${encodeURIComponent(`${text}//# sourceURL=${name}`)}`]));
  document.head.append(Object.assign(document.createElement("script"),
    { type: "importmap", textContent: JSON.stringify({ imports }) }));
  await import("page/main.js");
})();
