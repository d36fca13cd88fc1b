// cause: repeated-work. The same key is derived from the password for every cookie; fixed, once.
// After https://github.com/mherod/get-cookie/issues/532
const crypto = require('crypto');

const fixed = process.argv[2] === 'fixed';
const PASSWORD = 'an example profile';

function deriveKey(password) {
  return crypto.pbkdf2Sync(password, 'profile-salt', 2000, 16, 'sha1'); // HERE
}

function exampleJar(count) {
  const key = deriveKey(PASSWORD);
  return Array.from({ length: count }, (_, i) => {
    const iv = crypto.randomBytes(16);
    const cipher = crypto.createCipheriv('aes-128-cbc', key, iv);
    const value = Buffer.concat([cipher.update(`visits=${(i * 37) % 101}`), cipher.final()]);
    return { site: `shop${i % 7}.example`, iv, value };
  });
}

function decrypt(cookie, key) {
  const decipher = crypto.createDecipheriv('aes-128-cbc', key, cookie.iv);
  return Buffer.concat([decipher.update(cookie.value), decipher.final()]).toString();
}

const sharedKey = fixed ? deriveKey(PASSWORD) : null;
const visits = {};
for (const cookie of exampleJar(2200)) {
  const text = decrypt(cookie, sharedKey ?? deriveKey(PASSWORD)); // HERE
  visits[cookie.site] = (visits[cookie.site] ?? 0) + Number(text.split('=')[1]);
}
console.log(JSON.stringify(visits));
