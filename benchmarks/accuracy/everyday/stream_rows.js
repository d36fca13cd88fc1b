// cause: none. Output is gathered in bounded pieces, each joined once and then hashed.
// After the fix in https://github.com/twitter/hogan.js/issues/218
const crypto = require('crypto');

const digest = crypto.createHash('md5');
const towns = ['Leeds', 'Porto', 'Graz', 'Turku', 'Ghent'];
let bytes = 0;

for (let page = 0; page < 5000; page++) {
  const pieces = [`<h2>Page ${page}</h2>`];
  for (let row = 0; row < 400; row++) {
    const id = page * 400 + row;
    pieces.push(`<tr><td>${towns[id % 5]}<td>${(Math.sqrt(id) * 1.07).toFixed(2)}`);
  }
  const html = pieces.join('\n');
  bytes += html.length;
  digest.update(html);
}
console.log(bytes, digest.digest('hex'));
