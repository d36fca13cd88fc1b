// cause: quadratic. A large batch of new markers is put in order by insertion; fixed, by the built-in sort.
// After https://github.com/SINTEF-9012/PruneCluster/pull/91
const fixed = process.argv[2] === "fixed";

class MarkerLayer {
  markers = [];
  added = 0;

  add(marker) {
    this.markers.push(marker);
    this.added++;
  }

  arrange() {
    const list = this.markers;
    if (this.added > list.length / 5 || (fixed && this.added > 300)) {
      list.sort((a, b) => a.lng - b.lng);
    } else {
      for (let i = 1; i < list.length; i++) {
        const marker = list[i];
        let j = i;
        while (j > 0 && list[j - 1].lng > marker.lng) { // HERE
          list[j] = list[j - 1]; // HERE
          j--;
        }
        list[j] = marker;
      }
    }
    this.added = 0;
  }

  clusters(width) {
    this.arrange(); // HERE
    const found = [];
    for (const marker of this.markers) {
      const last = found.at(-1);
      if (last && marker.lng - last.lng < width) last.size++;
      else found.push({ lng: marker.lng, size: 1 });
    }
    return found;
  }
}

let seed = 11;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const layer = new MarkerLayer();
for (const batch of [40000, 9000]) {
  for (let i = 0; i < batch; i++) layer.add({ lat: random() * 140 - 70, lng: random() * 360 - 180 });
  const clusters = layer.clusters(0.5);
  console.log(clusters.length, "clusters, the largest of", Math.max(...clusters.map((cluster) => cluster.size)));
}
