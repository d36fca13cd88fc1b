/* cause: sparse-access. Yearly totals are summed down the columns of a row-major table; the fix adds up row by
 * row. */
use std::hint::black_box;

struct Table {
    years: usize,
    yields: Vec<u32>,
}

impl Table {
    fn fields(&self) -> usize {
        self.yields.len() / self.years
    }

    fn totals_by_column(&self) -> Vec<u32> {
        let mut totals = vec![0; self.years];
        for (year, total) in totals.iter_mut().enumerate() {
            for field in 0..self.fields() {
                *total += self.yields[field * self.years + year]; /* HERE */
            }
        }
        totals
    }

    fn totals_by_row(&self) -> Vec<u32> {
        let mut totals = vec![0; self.years];
        for row in self.yields.chunks_exact(self.years) {
            for (total, value) in totals.iter_mut().zip(row) {
                *total += value;
            }
        }
        totals
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let years = black_box(50);
    let table = Table { years, yields: (0..years * 400_000).map(|i| (i * 31 % 997) as u32).collect() };
    let mut sum = 0u64;
    for report in 0..8 {
        let table = black_box(&table);
        let totals = if fixed { table.totals_by_row() } else { table.totals_by_column() };
        sum += u64::from(totals[report % years]);
    }
    println!("{sum}");
}
