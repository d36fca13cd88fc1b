// cause: none. Edit distances between short titles: nested loops, with the same work for each pair.
// After the name checks in https://github.com/rustfoundation/typomania/issues/3
const row = new Int32Array(64);

function distance(a, b) {
  for (let j = 0; j <= b.length; j++) row[j] = j;
  for (let i = 1; i <= a.length; i++) {
    let diagonal = row[0];
    row[0] = i;
    for (let j = 1; j <= b.length; j++) {
      const above = row[j];
      row[j] = Math.min(above + 1, row[j - 1] + 1, diagonal + (a.charCodeAt(i - 1) === b.charCodeAt(j - 1) ? 0 : 1));
      diagonal = above;
    }
  }
  return row[b.length];
}

const stems = ['stream-parser', 'config-loader', 'terminal-colours', 'date-helpers', 'socket-client'];
const histogram = new Array(32).fill(0);
for (let n = 0; n < 350000; n++) {
  const uploaded = `${stems[n % 5]}-${(n * 7919).toString(36)}`;
  const claimed = `${stems[(n >> 2) % 5]}-${(n * 7907).toString(36)}`;
  histogram[distance(uploaded, claimed)]++;
}
console.log(histogram.join(' '));
