// cause: copying. The whole state is cloned after each action to compare one part of it; fixed, that part is kept.
// After https://github.com/boenfu/vuex-along/issues/68
const fixed = process.argv[2] === 'fixed';

function duplicate(value) {
  if (value === null || typeof value !== 'object') return value;
  const result = Array.isArray(value) ? [] : {}; // HERE
  for (const key of Object.keys(value)) result[key] = duplicate(value[key]); // HERE
  return result;
}

const state = {
  cart: { items: 0, total: 0 },
  catalogue: Array.from({ length: 300 }, (_, id) => ({ id, name: `Tea ${id}`, price: 200 + id, tags: ['loose', 'new'] })),
};

const journal = [];
let previous = { cart: { ...state.cart } };

function persist() {
  const snapshot = fixed ? { cart: { ...state.cart } } : duplicate(state); // HERE
  if (snapshot.cart.total !== previous.cart.total) journal.push(JSON.stringify(snapshot.cart));
  previous = snapshot;
}

for (let action = 0; action < 8000; action++) {
  const product = state.catalogue[(action * 31) % 300];
  if (action % 3) {
    state.cart.items++;
    state.cart.total += product.price;
  }
  persist();
}
console.log(journal.length, journal.at(-1));
