// cause: copying. All the counts are spread into a new object to raise one of them; fixed, it is raised in place.
// After https://github.com/sodiray/radash/issues/203
const fixed = process.argv[2] === "fixed";

function countBy(rows, keyOf) {
  return rows.reduce((counts, row) => {
    const key = keyOf(row);
    const count = (counts[key] ?? 0) + 1;
    if (!fixed) return { ...counts, [key]: count }; // HERE
    counts[key] = count;
    return counts;
  }, {});
}

function loadOrders(total) {
  let seed = 3;
  const pick = (n) => (seed = (seed * 16807) % 2147483647) % n;
  return Array.from({ length: total }, (_, id) => ({
    id,
    store: `store-${pick(90)}`,
    product: `sku-${Math.min(pick(300), pick(300))}`,
    refunded: pick(25) === 0,
  }));
}

function leaders(counts) {
  const ranked = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  return ranked.slice(0, 3).map(([key, count]) => `${key}: ${count}`).join(", ");
}

const orders = loadOrders(19000).filter((order) => !order.refunded);
console.log(leaders(countBy(orders, (order) => order.store)));
console.log(leaders(countBy(orders, (order) => order.product)));
