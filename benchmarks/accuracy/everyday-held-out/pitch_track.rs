// cause: none. Two threads take equal halves of a signal and share one table of rotations, which is made once.
// After the change asked for in https://github.com/stainless-steel/dft/issues/1
use std::f32::consts::TAU;

const WINDOW: usize = 1024;

fn strongest_bin(samples: &[f32], rotations: &[(f32, f32)]) -> usize {
    let mut bins = [(0.0f32, 0.0f32); WINDOW];
    for (i, &sample) in samples.iter().enumerate() {
        bins[i.reverse_bits() >> (usize::BITS - WINDOW.trailing_zeros())].0 = sample;
    }
    for half in (0..WINDOW.trailing_zeros()).map(|stage| 1 << stage) {
        for group in bins.chunks_mut(2 * half) {
            let (low, high) = group.split_at_mut(half);
            for ((a, b), (sin, cos)) in low.iter_mut().zip(high).zip(rotations.iter().step_by(WINDOW / 2 / half)) {
                let turned = (b.0 * cos + b.1 * sin, b.1 * cos - b.0 * sin);
                *b = (a.0 - turned.0, a.1 - turned.1);
                *a = (a.0 + turned.0, a.1 + turned.1);
            }
        }
    }
    let power = |bin: &usize| bins[*bin].0.powi(2) + bins[*bin].1.powi(2);
    (1..WINDOW / 2).max_by(|a, b| power(a).total_cmp(&power(b))).unwrap_or(0)
}

fn main() {
    let rotations: Vec<_> = (0..WINDOW / 2).map(|k| (TAU * k as f32 / WINDOW as f32).sin_cos()).collect();
    let signal: Vec<f32> = (0..10_000_000u32).map(|t| (t % (20 + t / 50_000)) as f32 / 200.0).collect();
    let track = |part: &[f32]| part.windows(WINDOW).step_by(64).map(|w| strongest_bin(w, &rotations)).sum::<usize>();
    let (early, late) = signal.split_at(signal.len() / 2);
    std::thread::scope(|scope| {
        let second = scope.spawn(|| track(late));
        println!("{} {}", track(early), second.join().unwrap());
    });
}
