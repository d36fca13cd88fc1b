// cause: exceptions. Half of the cells are no numbers, and each of those throws. The fix returns null for them. The
// healthy form throws too, but for one cell in 100,000.
'use strict';

function parseOrThrow(cell) {
    const value = Number(cell);
    if (Number.isNaN(value)) throw new TypeError('not a number'); // HERE
    return value;
}

function parseOrNull(cell) {
    const value = Number(cell);
    return Number.isNaN(value) ? null : value;
}

function sum(parse, cells, badEvery) {
    let total = 0;
    for (let i = 0; i < cells; i++) {
        try {
            total += parse(i % badEvery === 0 ? 'n/a' : `${i % 1000}.5`) ?? 0; // HERE
        } catch {
            continue;
        }
    }
    return total;
}

const forms = {slow: [parseOrThrow, 400000, 2], fixed: [parseOrNull, 400000, 2], healthy: [parseOrThrow, 6000000, 100000]};
console.log(sum(...forms[process.argv[2] ?? 'slow']));
