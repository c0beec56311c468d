//! Who may open a websocket.

use std::{
    fs,
    io::{self, Write},
    net::TcpStream,
    os::unix::{fs::PermissionsExt, net::UnixStream, process::CommandExt},
    process::Command,
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::harness::*;

const ADMITTED: u16 = 101;

fn status(listener: &Listener, headers: &[(&str, &str)]) -> u16 {
    listener.open(headers).err().unwrap_or(ADMITTED)
}

fn token(home: &Home) -> String {
    fs::read_to_string(home.data.join("ws-token")).unwrap().trim().to_owned()
}

fn bearer(home: &Home) -> String {
    format!("Bearer {}", token(home))
}

#[test]
fn the_own_user_on_loopback_needs_no_token_unless_a_proxy_speaks() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let mode = fs::metadata(home.data.join("ws-token")).unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0);
    assert_eq!(status(&listener, &[]), ADMITTED);
    assert_eq!(status(&listener, &[("Authorization", "Bearer wrong")]), 401);
    for header in ["Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"] {
        let proxied = (header, "192.0.2.1");
        assert_eq!(status(&listener, &[proxied]), 401, "{header}");
        assert_eq!(status(&listener, &[proxied, ("Authorization", &bearer(&home))]), ADMITTED);
    }
}

#[test]
fn a_token_that_is_named_is_required_of_everyone() {
    let home = Home::new();
    let file = home.scratch().join("token");
    fs::write(&file, " abc\n").unwrap();
    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    for flag in [["--ws-token-file", file.to_str().unwrap()], ["--ws-token-sha256", digest]] {
        let listener = home.listen(&[&["--ws-auth", "capability-token"], &flag[..]].concat());
        assert_eq!(status(&listener, &[]), 401);
        assert_eq!(status(&listener, &[("Authorization", "Bearer abcd")]), 401);
        assert_eq!(status(&listener, &[("Authorization", "Bearer abc")]), ADMITTED);
    }

    fs::write(&file, "\n").unwrap();
    let args =
        ["app-server", "--listen", "ws://127.0.0.1:0", "--ws-token-file", file.to_str().unwrap()];
    assert!(home.fails(1, &args).contains("empty"));
}

#[test]
fn a_bind_off_loopback_requires_the_token() {
    let home = Home::new();
    let listener =
        Listener::start(&mut home.command(&["app-server", "--listen", "ws://0.0.0.0:0"]));
    assert_eq!(status(&listener, &[]), 401);
    assert_eq!(status(&listener, &[("Authorization", &bearer(&home))]), ADMITTED);
}

#[test]
fn a_browser_needs_the_token_and_an_allowed_origin() {
    let home = Home::new();
    let listener = home.listen(&["--allow-origin", "https://app.example"]);
    let protocols = format!("threadle, bearer.{}", URL_SAFE_NO_PAD.encode(token(&home)));
    let token = ("Sec-WebSocket-Protocol", protocols.as_str());
    for origin in [&format!("http://{}", listener.address()), "https://app.example"] {
        assert_eq!(status(&listener, &[("Origin", origin)]), 401);
        assert_eq!(status(&listener, &[("Origin", origin), token]), ADMITTED);
    }
    for origin in ["http://other.example", "https://app.example.net", "http://127.0.0.1:1", "null"]
    {
        assert_eq!(status(&listener, &[("Origin", origin), ("Host", "other.example"), token]), 403);
    }
}

#[test]
fn health_checks_need_no_token() {
    let home = Home::new();
    let listener = home.listen(&["--ws-auth", "capability-token"]);
    for (path, status) in [("/readyz", "200"), ("/healthz", "200"), ("/", "400")] {
        let mut stream = TcpStream::connect(listener.address()).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        assert_eq!(io::read_to_string(stream).unwrap().split(' ').nth(1), Some(status), "{path}");
    }
}

#[test]
fn another_user_on_loopback_needs_the_token() {
    const NOBODY: u32 = 65534;
    const UPGRADE: &str = r#"exec 3<>/dev/tcp/127.0.0.1/$0
        printf '%s\r\n' 'GET / HTTP/1.1' 'Host: localhost' 'Connection: Upgrade' \
            'Upgrade: websocket' 'Sec-WebSocket-Version: 13' \
            'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==' "$1" '' >&3
        read -r _ status _ <&3 && echo -n "$status""#;
    if !rustix::process::geteuid().is_root() {
        return eprintln!("skipped: only root can act as another user");
    }
    let home = Home::new();
    let listener = home.listen(&[]);
    let status_of = |user, header: &str| {
        let mut client = Command::new("bash");
        client.args(["-c", UPGRADE, &listener.address().port().to_string(), header]);
        Ran::of(client.current_dir("/").uid(user)).stdout
    };
    assert_eq!(status_of(0, "Accept: */*"), "101");
    assert_eq!(status_of(NOBODY, "Accept: */*"), "401");
    assert_eq!(status_of(NOBODY, &format!("Authorization: {}", bearer(&home))), "101");
}

#[test]
fn a_unix_socket_speaks_websocket_to_its_owner() {
    let home = Home::new();
    let path = home.scratch().join("app.sock");
    let url = format!("unix://{}", path.display());
    let listen = || home.command(&["app-server", "--listen", &url]);
    // Killed, so that it leaves its socket behind.
    drop(Listener::start(&mut listen()));
    let _listener = Listener::start(&mut listen());
    assert_eq!(Ran::of(&mut listen()).code, 1);
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);

    let (mut socket, _) =
        tungstenite::client("ws://localhost", UnixStream::connect(&path).unwrap()).unwrap();
    socket.send(Message::text(r#"{"id":1,"method":"thread/list"}"#)).unwrap();
    assert!(socket.read().unwrap().to_text().unwrap().contains("Not initialized"));
}
