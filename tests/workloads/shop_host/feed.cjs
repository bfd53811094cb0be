// feed.cjs PORT: /feed/N builds a feed of N items, in time that grows with the square of N.
const http = require("http");

function removeDuplicates(items) {
  const kept = [];
  for (const item of items) {
    let seen = false;
    for (let i = 0; i < kept.length; i++) seen = seen || kept[i].id === item.id;
    if (!seen) kept.push(item);
  }
  return kept;
}

function buildFeed(count) {
  return removeDuplicates(Array.from({ length: count }, (_, id) => ({ id })));
}

http
  .createServer((request, response) => {
    response.end(String(buildFeed(Number(request.url.split("/").pop())).length));
  })
  .listen(Number(process.argv[2]), "127.0.0.1");
