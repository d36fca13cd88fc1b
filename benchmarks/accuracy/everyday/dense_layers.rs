// cause: none. A batch goes through the layers of a network: each matrix product is needed, and different.
// After the fix in https://github.com/paiml/aprender/pull/2047
const WIDTH: usize = 384;

fn multiply(inputs: &[f32], weights: &[f32]) -> Vec<f32> {
    let mut outputs = vec![0.0; inputs.len()];
    for (input, output) in inputs.chunks(WIDTH).zip(outputs.chunks_mut(WIDTH)) {
        for (&x, row) in input.iter().zip(weights.chunks(WIDTH)) {
            for (sum, &weight) in output.iter_mut().zip(row) {
                *sum += x * weight;
            }
        }
    }
    outputs
}

fn random_matrix(rows: usize, scale: f32, state: &mut u32) -> Vec<f32> {
    let mut next = || {
        *state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        ((*state >> 8) as f32 / (1 << 23) as f32 - 1.0) * scale
    };
    (0..rows * WIDTH).map(|_| next()).collect()
}

fn main() {
    let mut state = 12;
    let mut batch = random_matrix(4096, 1.0, &mut state);
    for _layer in 0..14 {
        batch = multiply(&batch, &random_matrix(WIDTH, 0.125, &mut state));
        batch.iter_mut().for_each(|value| *value = value.max(0.0));
    }
    println!("{} active", batch.iter().filter(|&&value| value > 0.0).count());
}
