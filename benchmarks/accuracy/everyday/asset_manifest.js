// cause: quadratic copying. The manifest so far is spread into a new object for each file; fixed, it is added to.
// After https://github.com/vercel/style-guide/issues/18
const { createHash } = require('crypto');

const fixed = process.argv[2] === 'fixed';
const digest = (text) => createHash('sha1').update(text).digest('hex').slice(0, 10);

function listFiles(count) {
  const kinds = ['js', 'css', 'svg', 'woff2'];
  return Array.from({ length: count }, (_, i) => ({
    path: `pages/section${i % 40}/chunk${i}.${kinds[i % kinds.length]}`,
    contents: `export default ${i * 7919};`,
  }));
}

function describe(file) {
  return { url: `/static/${digest(file.contents)}/${file.path}`, size: file.contents.length };
}

function withFile(manifest, file) {
  return { ...manifest, [file.path]: describe(file) }; // HERE
}

function addFile(manifest, file) {
  manifest[file.path] = describe(file);
  return manifest;
}

const manifest = listFiles(3000).reduce(fixed ? addFile : withFile, {}); // HERE
console.log(Object.keys(manifest).length, digest(JSON.stringify(manifest)));
