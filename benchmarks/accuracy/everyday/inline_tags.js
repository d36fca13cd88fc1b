// cause: regex. A tag that never closes makes the attribute pattern try every split; fixed, one way to match.
// After https://github.com/markedjs/marked/issues/1058
const fixed = process.argv[2] === 'fixed';
const TAG = fixed ? /^<\w+(?:"[^"]*"|[^<">])*>/ : /^<\w+(?:"[^"]*"|\s[^<">]*)*>/;

function render(line) {
  let html = '';
  for (let at; (at = line.indexOf('<')) >= 0; ) {
    html += line.slice(0, at);
    const tag = TAG.exec(line.slice(at)); // HERE
    html += tag ? tag[0] : '&lt;';
    line = line.slice(at + (tag ? tag[0].length : 1));
  }
  return `<p>${html}${line}</p>`;
}

const words = 'the value cannot be moved out of a borrowed place so take a reference to it or clone it first'.split(' ');
const lines = [];
for (let n = 0; n < 30000; n++) {
  const sentence = words.slice(n % 3).join(' ');
  if (n % 250 === 0) lines.push(`when used <limit ${sentence}`);
  else lines.push(`See <a href="#e${n}">note ${n}: ${sentence}`);
}
console.log(lines.map(render).join('\n').length);
