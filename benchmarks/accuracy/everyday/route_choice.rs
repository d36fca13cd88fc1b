// cause: load-imbalance. Trips are sorted by length and split in halves; fixed, the threads take alternate trips.
// After https://github.com/AequilibraE/aequilibrae/pull/590
use std::thread;

fn cheapest(tolls: &[u32], span: usize) -> u64 {
    let mut row = vec![0u32; span];
    for y in 0..span {
        let mut left = u32::MAX;
        for x in 0..span { // HERE
            left = left.min(row[x]) + tolls[(y * 131 + x) % 4096]; // HERE
            row[x] = left; // HERE
        }
    }
    row[span - 1] as u64
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let tolls: Vec<u32> = (0..4096u32).map(|n| n.wrapping_mul(2654435761) >> 27).collect();
    let trips: Vec<usize> = (0..2400).map(|n| 40 + n * n / 4800).collect();
    let mut shares = [Vec::new(), Vec::new()];
    for (n, &span) in trips.iter().enumerate() {
        shares[if fixed { n % 2 } else { n * 2 / trips.len() }].push(span); // HERE
    }
    let tolls = &tolls;
    let total: u64 = thread::scope(|scope| {
        let workers: Vec<_> = shares
            .iter()
            .map(|share| scope.spawn(move || share.iter().map(|&span| cheapest(tolls, span)).sum::<u64>())) // HERE
            .collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).sum() // HERE
    });
    println!("{} trips cost {}", trips.len(), total);
}
