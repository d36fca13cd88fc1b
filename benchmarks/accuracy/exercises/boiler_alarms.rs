/* cause: not-vectorised. The early exit keeps the search scalar, though it almost never fires; the fix tests whole
 * chunks without leaving early. */
use std::hint::black_box;

struct Log {
    readings: Vec<u8>,
}

impl Log {
    fn new(length: usize) -> Self {
        Log { readings: (0..length).map(|i| (i * 7919 % 180) as u8).collect() }
    }

    fn overheated(&self, limit: u8) -> bool {
        self.readings.iter().any(|&reading| reading > limit) /* HERE */
    }

    fn overheated_by_chunk(&self, limit: u8) -> bool {
        self.readings.chunks(512).any(|chunk| chunk.iter().fold(0, |peak, &reading| reading.max(peak)) > limit)
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let log = Log::new(black_box(20_000));
    let mut alarms = 0u64;
    for check in 0..120_000 {
        let limit = black_box(if check % 500 == 0 { 170 } else { 200 });
        let log = black_box(&log);
        alarms += u64::from(if fixed { log.overheated_by_chunk(limit) } else { log.overheated(limit) });
    }
    println!("{alarms}");
}
