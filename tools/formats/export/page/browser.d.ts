// What all current browsers have, but TypeScript 4.8 does not declare.
interface Window {
  DecompressionStream: new (format: "deflate") => TransformStream;
}
