// cause: quadratic. Each warning's line is counted from the start of the file; fixed, a table of line starts.
// After https://github.com/oxc-project/oxc/pull/24526
use std::fmt::Write;

fn position(source: &[u8], offset: usize) -> (usize, usize) {
    let (mut line, mut column) = (1, 1);
    for &byte in &source[..offset] { // HERE
        if byte == b'\n' { // HERE
            line += 1; // HERE
            column = 1;
        } else {
            column += 1; // HERE
        }
    }
    (line, column)
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let mut source = String::new();
    for i in 0..42_000u32 {
        match i.wrapping_mul(2654435761) >> 29 {
            0 => writeln!(source, "    debugger;"),
            1 | 2 => writeln!(source, "    let v{} = load({});", i, i % 97),
            _ => writeln!(source, "    total += v{} * {};", i / 2, i % 13),
        }
        .unwrap();
    }
    let mut starts = vec![0];
    if fixed {
        starts.extend(source.match_indices('\n').map(|(at, _)| at + 1));
    }
    let mut report = String::new();
    for (offset, word) in source.match_indices("debugger") {
        let (line, column) = if fixed {
            let line = starts.partition_point(|&start| start <= offset);
            (line, offset - starts[line - 1] + 1)
        } else {
            position(source.as_bytes(), offset) // HERE
        };
        writeln!(report, "bundle.js:{line}:{column}: `{word}` is not allowed").unwrap();
    }
    println!("{} bytes, last: {}", report.len(), report.lines().last().unwrap());
}
