// cause: repeated-work quadratic. The line table is decoded again for every address; fixed, once.
// After https://github.com/getsentry/pdb/issues/61
use std::collections::BTreeMap;

fn decode(stream: &[u8]) -> Vec<(u32, u32)> {
    let mut rows = Vec::with_capacity(stream.len() / 2);
    let (mut address, mut value, mut shift) = (0, 0u32, 0);
    for &byte in stream { // HERE
        value |= (byte as u32 & 127) << shift; // HERE
        shift += 7;
        if byte < 128 { // HERE
            address += value >> 6;
            rows.push((address, value & 63)); // HERE
            (value, shift) = (0, 0);
        }
    }
    rows
}

fn line_at(rows: &[(u32, u32)], address: u32) -> u32 {
    rows[rows.partition_point(|row| row.0 <= address).saturating_sub(1)].1
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let mut stream = Vec::new();
    for n in 0..5000u32 {
        let mut value = (1 + n * n % 300) << 6 | n % 61;
        while value >= 128 {
            stream.push(value as u8 | 128);
            value >>= 7;
        }
        stream.push(value as u8);
    }
    let table = decode(&stream);
    let mut hits = BTreeMap::new();
    for frame in 0..60_000u32 {
        let address = frame.wrapping_mul(2654435761) % 650_000;
        let line = if fixed {
            line_at(&table, address)
        } else {
            line_at(&decode(&stream), address) // HERE
        };
        *hits.entry(format!("line {line}")).or_insert(0) += 1;
    }
    println!("{:?}", hits.iter().max_by_key(|hit| hit.1).unwrap());
}
