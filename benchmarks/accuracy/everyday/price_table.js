// cause: none. One formatter is made for each currency, and every amount that it formats is different.
// After the fix in https://github.com/shoelace-style/webawesome/pull/2790
const { createHash } = require('crypto');

const RATES = { EUR: 1, USD: 1.09, GBP: 0.86, JPY: 161.2 };
const formatters = new Map();

function money(amount, currency) {
  if (!formatters.has(currency)) {
    formatters.set(currency, new Intl.NumberFormat('en-US', { style: 'currency', currency }));
  }
  return formatters.get(currency).format(amount);
}

function renderRow(product) {
  const cells = Object.entries(RATES).map(([currency, rate]) => `<td>${money(product.euros * rate, currency)}</td>`);
  return `<tr><th>${product.code}</th>${cells.join('')}</tr>`;
}

function renderPage(page) {
  const rows = [];
  for (let id = page * 200; id < (page + 1) * 200; id++) {
    rows.push(renderRow({ code: `P${id}`, euros: ((id * 7919) % 999983) / 100 }));
  }
  return `<table>${rows.join('\n')}</table>`;
}

const site = createHash('sha256');
for (let page = 0; page < 1200; page++) site.update(renderPage(page));
console.log(site.digest('hex'));
