// cause: nagle. A command and its value are written apart before the reply is read; fixed, TCP_NODELAY.
// After https://github.com/zonyitoo/memcached-rs/pull/7
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Result, Write};
use std::net::{TcpListener, TcpStream};

fn serve(listener: TcpListener) -> Result<usize> {
    let (mut stream, _) = listener.accept()?;
    let mut lines = BufReader::new(stream.try_clone()?).lines();
    let mut store = HashMap::new();
    while let (Some(command), Some(value)) = (lines.next(), lines.next()) { // HERE
        let replaced = store.insert(command?, value?).is_some();
        stream.write_all(if replaced { b"EXISTS\r\n" } else { b"STORED\r\n" })?;
    }
    Ok(store.len())
}

fn set(connection: &mut BufReader<TcpStream>, key: &str, value: &str) -> Result<bool> {
    connection.get_mut().write_all(format!("set {key}\r\n").as_bytes())?;
    connection.get_mut().write_all(format!("{value}\r\n").as_bytes())?; // HERE
    let mut reply = String::new();
    connection.read_line(&mut reply)?; // HERE
    Ok(reply.starts_with("STORED"))
}

fn main() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let stream = TcpStream::connect(listener.local_addr()?)?;
    let server = std::thread::spawn(move || serve(listener));
    if std::env::args().nth(1).as_deref() == Some("fixed") {
        stream.set_nodelay(true)?;
    }
    let mut connection = BufReader::new(stream);
    let mut created = 0;
    for visit in 0..32 {
        let basket = format!("{{\"items\": {}}}", visit % 5);
        created += set(&mut connection, &format!("basket:{}", visit * 7 % 20), &basket)? as u32; // HERE
    }
    drop(connection);
    println!("{created} created, {} kept", server.join().expect("the server failed")?);
    Ok(())
}
