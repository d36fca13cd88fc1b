// cause: none. Page views are reduced into one accumulator, which is updated in place, with a map of visitors.
// After the fix in https://github.com/Expensify/react-native-onyx/pull/165
const PAGES = ["home", "search", "item", "basket", "checkout", "help", "account"];
let seed = 17;
const pick = (n) => (seed = (seed * 48271) % 2147483647) % n;

function viewsOfHour(hour) {
  return Array.from({ length: 2000 }, (_, n) => ({
    visitor: pick(5000),
    page: PAGES[Math.min(pick(7), pick(7))],
    second: hour * 3600 + Math.floor(n * 1.8),
  }));
}

function follow(state, view) {
  const previous = state.latest.get(view.visitor);
  if (previous && view.second - previous.second < 1800) {
    const moves = (state.moves[previous.page] ??= {});
    moves[view.page] = (moves[view.page] ?? 0) + 1;
  } else {
    state.visits++;
  }
  state.latest.set(view.visitor, view);
  return state;
}

let state = { latest: new Map(), moves: {}, visits: 0 };
for (let hour = 0; hour < 2000; hour++) state = viewsOfHour(hour).reduce(follow, state);
console.log(state.visits, "visits");
for (const page of PAGES) console.log(page, "to basket:", state.moves[page].basket);
