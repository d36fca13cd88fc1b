// cause: quadratic. Each character is found by counting from the start of the text; fixed, by its byte offset.
// After https://github.com/chr4/writing_an_interpreter_in_rust/issues/10
struct Lexer<'a> {
    input: &'a str,
    position: usize,
    offset: usize,
    by_offset: bool,
}

impl Lexer<'_> {
    fn peek(&self) -> Option<char> {
        if self.by_offset {
            return self.input[self.offset..].chars().next();
        }
        self.input.chars().nth(self.position) // HERE
    }

    fn take_while(&mut self, wanted: fn(char) -> bool) -> String {
        let mut text = String::new();
        while let Some(c) = self.peek().filter(|&c| wanted(c)) { // HERE
            text.push(c);
            self.position += 1;
            self.offset += c.len_utf8();
        }
        text
    }
}

fn main() {
    let by_offset = std::env::args().nth(1).as_deref() == Some("fixed");
    let payees = ["café", "rent", "bäckerei", "books", "railway"];
    let ledger: String = (0..14000).map(|i| format!("{} {}\n", payees[i * 7 % 5], i * 131 % 9000)).collect();
    let mut lexer = Lexer { input: &ledger, position: 0, offset: 0, by_offset };
    let mut totals = std::collections::BTreeMap::new();
    loop {
        let payee = lexer.take_while(char::is_alphabetic);
        if payee.is_empty() {
            break;
        }
        lexer.take_while(char::is_whitespace);
        let amount: u64 = lexer.take_while(char::is_numeric).parse().expect("an amount");
        lexer.take_while(char::is_whitespace);
        *totals.entry(payee).or_insert(0) += amount;
    }
    println!("{totals:?}");
}
