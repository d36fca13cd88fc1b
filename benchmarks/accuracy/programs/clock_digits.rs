/* cause: none. The source is full of divisions, but by constants, so the code has only independent multiplications. */
#[derive(Clone, Copy, Default)]
struct Clock {
    days: u16,
    hours: u8,
    minutes: u8,
    seconds: u8,
}

#[inline(never)]
fn to_clocks(stamps: &[u32], offset: u32, clocks: &mut [Clock]) {
    for (stamp, clock) in stamps.iter().zip(clocks) {
        let local = stamp + offset;
        *clock = Clock {
            days: (local / 86_400) as u16,
            hours: (local / 3600 % 24) as u8,
            minutes: (local / 60 % 60) as u8,
            seconds: (local % 60) as u8,
        };
    }
}

fn main() {
    let stamps: Vec<u32> = (0..1500).map(|i| i * 104_729).collect();
    let mut clocks = vec![Clock::default(); stamps.len()];
    let mut checksum = 0;
    for offset in 0..200_000 {
        to_clocks(&stamps, offset, &mut clocks);
        let clock = clocks[offset as usize % clocks.len()];
        checksum += u64::from(clock.days) + u64::from(clock.hours + clock.minutes + clock.seconds);
    }
    println!("{}", checksum);
}
