/* cause: sparse-access. A row-major table is summed column by column, using 4 bytes of each line fetched; fixed, it
 * is summed row by row. */
/* flags: -O -g -C no-vectorize-loops */
const ROWS: usize = 60_000;
const COLUMNS: usize = 83;

#[inline(never)]
fn add_by_column(table: &[u32], totals: &mut [u64]) {
    for (column, total) in totals.iter_mut().enumerate() {
        for row in 0..ROWS {
            *total += u64::from(table[row * COLUMNS + column]); /* HERE */
        }
    }
}

#[inline(never)]
fn add_by_row(table: &[u32], totals: &mut [u64]) {
    for row in 0..ROWS {
        for (column, total) in totals.iter_mut().enumerate() {
            *total += u64::from(table[row * COLUMNS + column]);
        }
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let table: Vec<u32> = (0..ROWS * COLUMNS).map(|i| (i % 1009) as u32).collect();
    let mut totals = vec![0; COLUMNS];
    for _ in 0..110 {
        if fixed {
            add_by_row(&table, &mut totals);
        } else {
            add_by_column(&table, &mut totals);
        }
    }
    println!("{}", totals.iter().sum::<u64>());
}
