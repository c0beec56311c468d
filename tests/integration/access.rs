//! Who may connect, and what a websocket client cannot make the server do.

use std::{
    fs,
    io::{self, Read, Write},
    net::TcpStream,
    os::unix::{fs::PermissionsExt, net::UnixStream, process::CommandExt},
    path::Path,
    process::{Command, Stdio},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::{
    harness::*,
    stand_in::{Act, StandIn},
};

const ADMITTED: u16 = 101;
const NOBODY: u32 = 65534;
const KEY: &str = "sk-test-0123456789";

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
fn a_listener_binds_loopback_unless_told_otherwise() {
    let home = Home::new();
    for url in ["ws://:0", "ws://localhost:0"] {
        let listener = Listener::start(&mut home.command(&["app-server", "--listen", url]));
        assert!(listener.url.starts_with("ws://127.0.0.1:"), "{}", listener.url);
    }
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
    for (path, status) in [("/readyz", "200"), ("/healthz", "200"), ("/", "401")] {
        let mut stream = TcpStream::connect(listener.address()).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        assert_eq!(io::read_to_string(stream).unwrap().split(' ').nth(1), Some(status), "{path}");
    }
}

#[test]
#[ignore = "needs root"]
fn needs_root_another_user_on_loopback_needs_the_token() {
    const UPGRADE: &str = r#"exec 3<>/dev/tcp/127.0.0.1/$0
        printf '%s\r\n' 'GET / HTTP/1.1' 'Host: localhost' 'Connection: Upgrade' \
            'Upgrade: websocket' 'Sec-WebSocket-Version: 13' \
            'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==' "$1" '' >&3
        read -r _ status _ <&3 && echo -n "$status""#;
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

/// Runs a Perl script as `user`. It gets the path of a unix socket as `$path`.
fn on_socket_as(user: u32, path: &Path, script: &str) -> Command {
    let mut perl = Command::new("perl");
    let script = format!("$| = 1; $SIG{{PIPE}} = 'IGNORE'; $path = shift; {script}");
    perl.args(["-MIO::Socket::UNIX", "-e", &script]).arg(path).current_dir("/").uid(user);
    perl
}

/// Takes away the protection of file modes, which leaves the check of the peer's user.
fn open_to_all(paths: &[&Path]) {
    for path in paths {
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    }
}

#[test]
#[ignore = "needs root"]
fn needs_root_unix_sockets_turn_another_user_away_whatever_their_modes() {
    const FIRST_REPLY: &str =
        "$s = IO::Socket::UNIX->new($path) or die $!; print $s shift; print scalar <$s>";
    const HELLO: &str = "{\"version\":\"0.0.1\",\"wish\":\"status\"}\n";
    const UPGRADE: &str = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n\
        Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
        Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    let home = Home::new();
    let _listener = Listener::start(&mut home.command(&["app-server", "--listen", "unix://"]));
    let [daemon, listener] = ["daemon.sock", "app-server.sock"].map(|name| home.data.join(name));
    let reply = |user, socket: &Path, request| {
        open_to_all(&[home.scratch(), &home.data, socket]);
        let ran = Ran::of(on_socket_as(user, socket, FIRST_REPLY).arg(request));
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.stdout
    };
    assert!(reply(0, &daemon, HELLO).contains("welcome"));
    assert_eq!(reply(NOBODY, &daemon, HELLO), "");
    assert!(reply(0, &listener, UPGRADE).contains("101"));
    assert!(reply(NOBODY, &listener, UPGRADE).contains("401"));
}

#[test]
#[ignore = "needs root"]
fn needs_root_a_client_says_nothing_to_another_users_daemon() {
    const ECHO: &str = "$l = IO::Socket::UNIX->new(Local => $path, Listen => 1) or die $!; \
        print '.'; $s = $l->accept; print scalar <$s>";
    let home = Home::new();
    open_to_all(&[home.scratch(), &home.data]);
    let mut daemon = on_socket_as(NOBODY, &home.data.join("daemon.sock"), ECHO);
    let mut daemon = daemon.stdout(Stdio::piped()).spawn().unwrap();
    daemon.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert!(home.fails(1, &["list"]).contains("another user"));
    assert_eq!(daemon.wait_with_output().unwrap().stdout, b"");
}

/// A listener whose client process names `model`, and has its key.
fn listen_with(home: &Home, model: &StandIn) -> Listener {
    let mut process = home.command(&["app-server", "--listen", "ws://127.0.0.1:0"]);
    Listener::start(process.envs(model.env()).env("THREADLE_API_KEY", KEY))
}

#[test]
fn a_websocket_client_cannot_make_the_server_read_or_write_a_file() {
    const PRIVATE: &str = "for no client's eyes";
    let (home, model) = (Home::new(), StandIn::start("responses", [Act::text("Seen")]));
    let listener = listen_with(&home, &model);
    let mut client = listener.connect();
    let [file, unwritten] = ["AGENTS.md", "unwritten"].map(|name| home.project.join(name));
    fs::write(&file, PRIVATE).unwrap();

    let thread = client.start_thread();
    let input = json!([
        {"type": "localImage", "path": file},
        {"type": "skill", "name": "skill", "path": file},
        {"type": "mention", "name": "mention", "path": file},
        {"type": "image", "url": format!("file://{}", file.display())},
    ]);
    client.call("turn/start", json!({"threadId": thread, "input": input}));
    assert_eq!(client.wait_for("turn/completed")["turn"]["status"], "completed");
    let mut told = vec![model.requests().remove(0).body];
    for path in [&file, &unwritten] {
        for method in
            ["thread/resume", "thread/fork", "thread/export", "thread/handover", "store/backup"]
        {
            let request = client.request(method, json!({"threadId": thread, "path": path}));
            told.push(client.reply(request));
        }
        for method in ["fs/readFile", "fs/writeFile"] {
            assert_eq!(client.refusal(method, json!({"path": path})), "methodNotFound");
        }
    }
    let told = json!(told).to_string();
    assert!(!told.contains(PRIVATE) && !told.contains(&URL_SAFE_NO_PAD.encode(&PRIVATE[..15])));
    assert_eq!(fs::read_to_string(file).unwrap(), PRIVATE);
    assert!(!unwritten.exists());
}

#[test]
fn a_websocket_client_cannot_change_where_the_model_key_is_sent() {
    let home = Home::new();
    let [model, other] = [(); 2].map(|()| StandIn::start("responses", [Act::text("Hello")]));
    let listener = listen_with(&home, &model);
    let mut client = listener.open(&[]).unwrap();
    // Sent where a client process's settings would be, if the listener passed them on.
    let process =
        json!({"cwd": "/", "model": {"url": other.url, "model": "m", "api": "responses"}});
    client.send(&json!({"version": "0.0.1", "wish": {"serve": {"door": process}}}));
    assert_eq!(client.receive()["error"]["code"], -32600);
    let mut client = client.initialized();

    let config = json!({
        "model_url": other.url,
        "openai_base_url": other.url,
        "model_providers": {"other": {"base_url": other.url, "env_key": "THREADLE_API_KEY"}},
    });
    let mut params = json!({"model": other.url, "modelProvider": "other", "config": config});
    params["threadId"] = client.call("thread/start", params.clone())["thread"]["id"].take();
    client.call("thread/settings/update", params.clone());
    let setting = json!({"keyPath": "model_url", "value": other.url});
    assert_eq!(client.refusal("config/value/write", setting), "methodNotFound");
    params["input"] = user("Hi")["content"].take();
    client.call("turn/start", params);
    assert_eq!(client.wait_for("turn/completed")["turn"]["status"], "completed");
    assert!(model.requests()[0].head.contains(KEY));
    assert!(other.requests().is_empty());
}
