/* cause: false-sharing. Two workers keep their statistics in neighbouring elements of one array; fixed, the elements
 * are far apart. */
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
struct Stats {
    messages: AtomicU64,
    bytes: AtomicU64,
}

#[derive(Default)]
#[repr(align(64))]
struct Board([Stats; 16]);

#[inline(never)]
fn relay(stats: &Stats) {
    for message in 0..24_000_000u64 {
        stats.messages.fetch_add(1, Relaxed); /* HERE */
        stats.bytes.fetch_add(message % 512, Relaxed); /* HERE */
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let board = Board::default();
    std::thread::scope(|scope| {
        scope.spawn(|| relay(&board.0[0]));
        scope.spawn(|| relay(&board.0[if fixed { 15 } else { 1 }]));
    });
    println!("{}", board.0.iter().map(|stats| stats.bytes.load(Relaxed)).sum::<u64>());
}
