// cause: disk-sync. Every object of an import is synced; fixed, the pack is synced once, before it is used.
// After https://github.com/HeddleCo/heddle/pull/553
const crypto = require('crypto');
const fs = require('fs');

const fixed = process.argv[2] === 'fixed';
const folder = fs.mkdtempSync('/var/tmp/objects');
const pack = fs.openSync(`${folder}/pack`, 'a');

function store(kind, body) {
  const object = `${kind} ${body.length}\0${body}`;
  fs.writeSync(pack, object);
  if (!fixed) fs.fdatasyncSync(pack); // HERE
  return crypto.createHash('sha1').update(object).digest('hex');
}

try {
  let head = '';
  for (let n = 0; n < 1000; n++) {
    const blob = store('blob', `version = ${n}\n`.repeat(1 + (n % 9)));
    const tree = store('tree', `settings.toml ${blob}`);
    head = store('commit', `tree ${tree}\nparent ${head}\n\nRelease ${n}`);
  }
  fs.fdatasyncSync(pack);
  console.log(head, fs.fstatSync(pack).size);
} finally {
  fs.rmSync(folder, { recursive: true });
}
