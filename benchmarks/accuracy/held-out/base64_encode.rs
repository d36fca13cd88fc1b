/* cause: none. Shifts, table look-ups and byte stores on random data, all independent and all in L1. */
const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#[inline(never)]
fn encode(input: &[u8], output: &mut [u8]) {
    for (three, four) in input.chunks_exact(3).zip(output.chunks_exact_mut(4)) {
        let bits = usize::from(three[0]) << 16 | usize::from(three[1]) << 8 | usize::from(three[2]);
        for (position, letter) in four.iter_mut().enumerate() {
            *letter = ALPHABET[bits >> (18 - 6 * position) & 63];
        }
    }
}

fn main() {
    let mut input: Vec<u8> = (0..6000u32).map(|i| ((i * i).wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let mut output = vec![0; 8000];
    let mut checksum = 0;
    for message in 0..280_000 {
        input[message % 6000] ^= 1;
        encode(&input, &mut output);
        checksum += u64::from(output[message % 8000]);
    }
    println!("{}", checksum);
}
