// node scenes.js SCENE [SECONDS]: each scene spends its CPU time on one line, which a comment marks.
const fs = require('fs');
const http = require('http');
const { Worker, isMainThread } = require('worker_threads');

function repeat(work) {
  const limit = 1e6 * Number(process.argv[3] || 0.6), start = process.cpuUsage();
  while (process.cpuUsage(start).user < limit) work();
}

function mix(x) {
  return ((((x % 7919 + x) % 4099 + x) % 2053 + x) % 1009 + x) % 503 % 251 % 101 % 53 % 13; // mix
}

function total(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum + mix(i + sum)) | 0;
  return sum;
}

// An interpreted frame records its place only when it calls, as it does for a string's concatenation.
function build(count) {
  let length = 0;
  for (let i = 0; i < count; i++) {
    length += (i + 0.5 + 'x').length; // build
  }
  return length;
}

class Shelf {
  items = Array.from({ length: 20000 }, (_, i) => `item ${i}`);
  holds(item) {
    return this.items.includes(item); // search
  }
}

const scenes = {
  compute: () => repeat(() => total(2e5)),
  build: () => repeat(() => build(2e4)),
  search() {
    const shelf = new Shelf();
    repeat(() => shelf.items.slice(-50).filter((item) => shelf.holds(item)));
  },
  match() {
    const text = ' '.repeat(3000) + 'x';
    repeat(() => text.replace(/ +$/, '')); // match
  },
  parse() {
    const text = JSON.stringify(new Shelf());
    repeat(() => JSON.parse(text)); // parse
  },
  collect() {
    const kept = Array.from({ length: 1e5 }, (_, i) => ({ i }));
    repeat(() => gc() ?? kept); // collect
  },
  block() {
    fs.readSync(0, Buffer.alloc(1)); // block
  },
  worker: () => new Worker(__filename, { argv: process.argv.slice(2) }),
  serve() {
    const server = http.createServer(function handle(request, response) {
      response.end(String(total(2e6)));
    });
    server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)));
  },
};

scenes[isMainThread ? process.argv[2] : 'compute']();
