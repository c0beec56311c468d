use std::{
    io::Write,
    process::{Command, Stdio},
};

use super::*;

/// Someone else's machine, pointed at the server.
fn laptop(url: &str, token: &str) -> Home {
    Home::new().with_env("THREADLE_URL", url).with_env("THREADLE_TOKEN", token)
}

#[test]
fn commands_work_on_a_server_and_start_no_daemon() {
    let mut server = Server::new();
    let token = server.token("ann", json!({}));
    let laptop = laptop(&server.listener.url, &token);
    let session =
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/sessions/claude-code/replies.jsonl");
    laptop.ok(&["import", session]);
    laptop.ok(&["import", session]);
    let threads = server.home.json(&["list", "--owner", "ann"])["data"].take();
    assert_eq!((list(&threads).len(), &laptop.json(&["list"])["data"]), (1, &threads));

    let mut agent = laptop.connect();
    let thread = agent.thread_of(&["walrus"]);
    assert_eq!(agent.whole(&thread)["cwd"], json!(laptop.project));
    assert!(laptop.ok(&["search", "walrus"]).contains("--around"));
    assert_eq!(laptop.json(&["resume", &thread, "--in", "pi"])["threadId"], thread);
    assert!(laptop.fails(1, &["vacuum"]).contains("only its owner's threads"));

    // What was sent before the end of input is still answered.
    let mut piped = laptop
        .command(&["app-server"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let hello = json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}});
    writeln!(piped.stdin.take().unwrap(), "{hello}\n{}", json!({"id": 2, "method": "thread/list"}))
        .unwrap();
    let output = piped.wait_with_output().unwrap();
    assert!(output.status.success() && String::from_utf8(output.stdout).unwrap().contains(&thread));
    assert!(!laptop.data.join("store").exists());
}

#[test]
fn a_token_goes_over_tls_and_in_clear_only_by_leave() {
    let home = Home::new();
    let certify = |name: &str, more: &str| {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        );
        assert_eq!(
            Ran::of(
                Command::new("openssl")
                    .args(arguments.split_whitespace())
                    .current_dir(&home.project)
            )
            .code,
            0
        );
    };
    certify("ca", "");
    certify("other", "");
    certify(
        "server",
        "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1",
    );
    let serve =
        ["app-server", "--listen", "wss://127.0.0.1:0", "--tls-cert", "server.crt", "--tls-key"];
    assert!(home.fails(1, &[&serve[..], &["ca.key"]].concat()).contains("with the key ca.key"));
    assert!(home.fails(2, &serve[..3]).contains("go together"));
    let listener = Listener::start(&mut home.command(&[&serve[..], &["server.key"]].concat()));
    let token = token_of(&mut home.connect(), "ann", json!({}));
    // A client that never shakes hands holds up no other.
    let _silent = std::net::TcpStream::connect(listener.address()).unwrap();

    let trusting = |root: &str| Home::new().with_env("SSL_CERT_FILE", home.project.join(root));
    let member = trusting("ca.crt");
    std::fs::write(member.data.join("token"), format!("\u{feff}{token}\r\n")).unwrap();
    std::fs::write(
        member.data.join("config.toml"),
        format!("url = '{}'\ntoken_file = 'token'", listener.url),
    )
    .unwrap();
    assert_eq!(member.json(&["call", "thread/start"])["thread"]["owner"], "ann");
    let doubting = trusting("other.crt")
        .with_env("THREADLE_URL", &listener.url)
        .with_env("THREADLE_TOKEN", &token);
    assert!(doubting.fails(1, &["list"]).contains("certificate"));

    // These are refused as settings, before anything is connected to.
    let refusal = laptop("ws://history.invalid", &token).fails(2, &["list"]);
    assert!(refusal.contains("THREADLE_ALLOW_PLAINTEXT") && !refusal.contains(&token), "{refusal}");
    let refusal = laptop(&format!("wss://history.invalid/?token={token}"), "").fails(2, &["list"]);
    assert!(refusal.contains("THREADLE_TOKEN") && !refusal.contains(&token), "{refusal}");
}
