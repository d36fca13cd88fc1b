// cause: disk-sync. Each operation of a page's update is synced alone; fixed, the page's operations together.
// After https://github.com/outlmd/outl/issues/192
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

struct Journal {
    path: PathBuf,
}

impl Journal {
    fn append(&self, operations: &[String]) -> io::Result<()> {
        let mut file = OpenOptions::new().create(true).append(true).open(&self.path)?;
        file.write_all(operations.concat().as_bytes())?;
        file.sync_all() // HERE
    }

    fn save_page(&self, page: usize, together: bool) -> io::Result<()> {
        let mut operations = vec![format!("{{\"op\":\"clear\",\"page\":{}}}\n", page)];
        for block in 0..12 + page % 13 {
            operations.push(format!("{{\"op\":\"insert\",\"page\":{},\"text\":\"point {}\"}}\n", page, block));
        }
        if together {
            return self.append(&operations);
        }
        for operation in operations {
            self.append(&[operation])?; // HERE
        }
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let journal = Journal { path: format!("/var/tmp/outline-{}.jsonl", std::process::id()).into() };
    let saved = (0..450).try_for_each(|page| journal.save_page(page, fixed));
    let text = saved.and_then(|_| fs::read_to_string(&journal.path));
    fs::remove_file(&journal.path)?;
    println!("{} operations", text?.lines().count());
    Ok(())
}
