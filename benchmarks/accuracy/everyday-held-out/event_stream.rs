// cause: quadratic. The search for an event's end starts again from 0 after each read; fixed, it resumes.
// After https://github.com/spiceai/spiceai/issues/12689
struct EventReader {
    pending: Vec<u8>,
    scanned: usize,
    resume: bool,
}

fn find_boundary(bytes: &[u8], from: usize) -> Option<usize> {
    let mut at = from;
    while at + 1 < bytes.len() { // HERE
        if bytes[at] == b'\n' && bytes[at + 1] == b'\n' { // HERE
            return Some(at);
        }
        at += 1; // HERE
    }
    None
}

impl EventReader {
    fn feed(&mut self, chunk: &[u8]) -> Vec<String> {
        self.pending.extend_from_slice(chunk);
        let mut events = Vec::new();
        while let Some(end) = find_boundary(&self.pending, self.scanned) { // HERE
            events.push(String::from_utf8_lossy(&self.pending[..end]).into_owned());
            self.pending.drain(..end + 2);
            self.scanned = 0;
        }
        if self.resume {
            self.scanned = self.pending.len().saturating_sub(1);
        }
        events
    }
}

fn response() -> String {
    let mut body = String::new();
    for turn in 0..3 {
        for word in 0..200 {
            body += &format!("data: {{\"text\":\"word {} of turn {}\"}}\n\n", word, turn);
        }
        body += &format!("data: {{\"image\":\"{}\"}}\n\n", "R0lGODdh".repeat(150_000 + 20_000 * turn));
    }
    body
}

fn main() {
    let resume = std::env::args().nth(1).as_deref() == Some("fixed");
    let mut reader = EventReader { pending: Vec::new(), scanned: 0, resume };
    let (mut count, mut payload) = (0, 0);
    for packet in response().as_bytes().chunks(1400) {
        for event in reader.feed(packet) { // HERE
            count += 1;
            payload += event.strip_prefix("data: ").map_or(0, str::len);
        }
    }
    println!("{} events, {} bytes", count, payload);
}
