// cause: exceptions. Plain log lines are recognised by the error that JSON.parse throws; fixed, by their first letter.
// After https://github.com/PostHog/posthog/pull/92714
const fixed = process.argv[2] === "fixed";
const JSON_STARTS = '{["-0123456789tfn';

function readBody(body) {
  if (fixed && !JSON_STARTS.includes(body.trimStart()[0])) return { kind: "text", message: body };
  try {
    const value = JSON.parse(body); // HERE
    return { kind: "json", message: String(value?.msg ?? value) };
  } catch {
    return { kind: "text", message: body };
  }
}

function* incoming(total) {
  for (let n = 0; n < total; n++) {
    if (n % 5 === 0) yield JSON.stringify({ level: "info", msg: `job ${n} finished`, ms: n % 730 });
    else if (n % 5 === 1) yield `WARN pool exhausted, ${n % 17} requests waiting`;
    else yield `GET /api/items/${n} 200 ${n % 90}ms`;
  }
}

const totals = new Map();
for (const body of incoming(250000)) {
  const { kind, message } = readBody(body); // HERE
  const group = `${kind} ${message.slice(0, message.indexOf(" "))}`;
  totals.set(group, (totals.get(group) ?? 0) + message.length);
}
for (const [group, bytes] of totals) console.log(group, bytes);
