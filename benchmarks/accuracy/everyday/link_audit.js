// cause: exceptions. Relative links are recognised by the error that `new URL` throws; fixed, by their lack of a scheme.
// After https://github.com/whatwg/url/issues/713
const fixed = process.argv[2] === 'fixed';

function hostOf(link) {
  if (fixed && !link.includes(':')) return 'this site';
  try {
    return new URL(link).host; // HERE
  } catch {
    return 'this site';
  }
}

function page(n) {
  let html = `<h1>Chapter ${n}</h1><a href="https://mirror${n % 4}.example/book/${n}">mirror</a>`;
  for (let section = 0; section < 12; section++) html += `<a href="../part${(n + section) % 90}/#s${section}">more</a>`;
  return html;
}

const hosts = new Map();
for (let n = 0; n < 11000; n++) {
  for (const piece of page(n).split('href="').slice(1)) {
    const host = hostOf(piece.slice(0, piece.indexOf('"')));
    hosts.set(host, (hosts.get(host) ?? 0) + 1);
  }
}
console.log([...hosts].join(' '));
