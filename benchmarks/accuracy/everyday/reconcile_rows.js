// cause: quadratic. Each new row's key is searched for among the old rows; fixed, a map by key.
// After https://github.com/nextapps-de/mikado/issues/47
const fixed = process.argv[2] === 'fixed';

function patches(before, after) {
  const places = fixed ? new Map(before.map((row, i) => [row.key, i])) : null;
  const result = [];
  after.forEach((row, to) => {
    let from = -1;
    if (fixed) {
      from = places.get(row.key) ?? -1;
    } else {
      for (let i = 0; i < before.length; i++) { // HERE
        if (before[i].key === row.key) { // HERE
          from = i;
          break;
        }
      }
    }
    if (from < 0) result.push({ op: 'insert', to, html: `<li>${row.title}</li>` });
    else if (from !== to) result.push({ op: 'move', from, to });
  });
  return result;
}

const rows = Array.from({ length: 36000 }, (_, key) => ({ key, title: `Song ${key}`, plays: (key * 7919) % 10007 }));
const shown = rows.filter((row) => row.key % 20 !== 0);
const byPlays = [...rows].sort((a, b) => b.plays - a.plays || a.key - b.key);
const changes = patches(shown, byPlays);
console.log(changes.length, JSON.stringify(changes).length);
