// cause: repeated-work quadratic. The trace's busy time is worked out again for every row; fixed, once.
// After https://github.com/GindaChen/nsys-ai/issues/242
const fixed = process.argv[2] === 'fixed';

function busyTime(events) {
  let total = 0;
  let reach = 0;
  for (const event of events) { // HERE
    if (event.end > reach) { // HERE
      total += event.end - Math.max(event.start, reach); // HERE
      reach = event.end;
    }
  }
  return total;
}

let seed = 11;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
const events = [];
for (let i = 0, now = 0; i < 120000; i++) {
  now += random(90);
  events.push({ name: `gemm_${random(650)}`, start: now, end: now + 1 + random(120) });
}

const totals = new Map();
for (const { name, start, end } of events) totals.set(name, (totals.get(name) ?? 0) + end - start);

const known = fixed ? busyTime(events) : null;
const rows = [];
for (const [name, time] of totals) {
  const share = time / (known ?? busyTime(events)); // HERE
  rows.push(`${name.padEnd(12)} ${(share * 100).toFixed(4)}%`);
}
console.log(rows.sort().slice(0, 3).join('\n'));
