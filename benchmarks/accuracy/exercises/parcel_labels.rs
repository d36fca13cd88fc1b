/* cause: branch-mispredict. A Base32 decoder tests the range of each random character; fixed, it uses a table. */
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LABEL: usize = 12;

fn symbol(character: u8) -> Option<u8> {
    match character /* HERE */ {
        b'0'..=b'9' => Some(character - b'0'),      /* HERE */
        b'A'..=b'H' => Some(character - b'A' + 10), /* HERE */
        b'J'..=b'K' => Some(character - b'J' + 18), /* HERE */
        b'M'..=b'N' => Some(character - b'M' + 20), /* HERE */
        b'P'..=b'T' => Some(character - b'P' + 22), /* HERE */
        b'V'..=b'Z' => Some(character - b'V' + 27), /* HERE */
        _ => None,
    }
}

#[inline(never)]
fn read_manifest(text: &[u8], decode: impl Fn(u8) -> Option<u8>, numbers: &mut Vec<u64>) -> Option<()> {
    numbers.clear();
    for label in text.chunks_exact(LABEL) {
        let mut number = 0;
        for &character in label {
            number = number << 5 | u64::from(decode(character)?);
        }
        numbers.push(number);
    }
    Some(())
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let mut state = 0x2545_f491_4f6c_dd1du64;
    let text: Vec<u8> = (0..LABEL * 25_000)
        .map(|_| {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            ALPHABET[(state >> 59) as usize]
        })
        .collect();
    let table: [Option<u8>; 256] = std::array::from_fn(|character| symbol(character as u8));
    let mut numbers = Vec::new();
    let mut total = 0u64;
    let rounds = 400;
    for round in 0..rounds {
        let outcome = if fixed {
            read_manifest(&text, |character| table[usize::from(character)], &mut numbers)
        } else {
            read_manifest(&text, symbol, &mut numbers)
        };
        outcome.expect("a label is damaged");
        total = total.wrapping_add(numbers[round % numbers.len()]);
    }
    println!("{total}");
}
