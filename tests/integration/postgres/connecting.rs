//! TLS, refusals, and keeping the password secret.

use std::{fs, os::unix::fs::PermissionsExt};

use super::{cluster::*, *};

/// Why a node cannot use `url`. Whatever happens, the password is in none of its output or files.
fn refusal(url: &str) -> Option<String> {
    let home = node(url);
    let ran = home.run(&["call", "thread/start"]);
    let status = home.run(&["daemon", "status", "--json"]);
    let other_store =
        Ran::of(home.command(&["list"]).env("THREADLE_STORE", format!("{url}&pool_size=2")));
    assert_eq!(other_store.code, 1);
    assert_secret(&home, &[&ran, &status, &other_store]);
    (ran.code != 0).then_some(ran.stderr)
}

#[track_caller]
fn assert_secret(home: &Home, ran: &[&Ran]) {
    let files = walkdir::WalkDir::new(&home.data).into_iter().flatten();
    let files: Vec<_> = files.filter_map(|file| fs::read(file.path()).ok()).flatten().collect();
    let shown = format!("{ran:?} {}", String::from_utf8_lossy(&files));
    assert!(!shown.contains(PASSWORD), "{shown}");
}

#[track_caller]
fn assert_refused(url: &str, why: &str) {
    let said = refusal(url).unwrap_or_else(|| panic!("{url} was accepted"));
    assert!(said.contains(why), "{url}: {said}");
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_refusal_says_what_to_do() {
    let cluster = Cluster::new();
    let url = cluster.url("127.0.0.1", "");
    assert_refused(&url, "check that it runs");
    cluster.start();
    assert_eq!(refusal(&url), None);
    assert_refused(
        &url.replace(PASSWORD, &format!("{PASSWORD}-not")),
        "check the user, the password",
    );
    assert_refused(&url.replace("/postgres?", "/missing?"), "createdb");
    assert_refused(&format!("{url}sslmode=require"), "does not support TLS");
    assert_refused(&format!("{url}options=-csearch_path%3Dmissing"), "search_path");
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn tls_checks_as_much_as_sslmode_says() {
    let cluster = Cluster::new();
    let certify = |name: &str, more: &str| {
        cluster.run(&format!(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc \
             -subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        ));
    };
    let issued = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";
    certify("ca", "");
    certify("other", "-addext subjectAltName=IP:127.0.0.1");
    certify("server", &format!("{issued} -addext subjectAltName=DNS:localhost"));
    certify("threadle", issued);
    let file = |name: &str| cluster.path(name).display().to_string();
    let serve = |name: &str, rule: &str| {
        cluster.set(&format!("ssl_cert_file = '../{name}.crt'\nssl_key_file = '../{name}.key'"));
        fs::write(cluster.path("data/pg_hba.conf"), format!("hostssl all all 127.0.0.1/32 {rule}"))
            .unwrap();
        cluster.start();
    };
    let trusting =
        |host, mode, root| cluster.url(host, &format!("sslmode={mode}&sslrootcert={}", file(root)));

    cluster.set("ssl = on\nssl_ca_file = '../ca.crt'");
    serve("server", "scram-sha-256");
    assert_eq!(refusal(&cluster.url("127.0.0.1", "")), None);
    assert_eq!(refusal(&cluster.url("127.0.0.1", "sslmode=require&channel_binding=require")), None);
    assert_eq!(refusal(&trusting("127.0.0.1", "verify-ca", "ca.crt")), None);
    assert_eq!(refusal(&trusting("localhost", "verify-full", "ca.crt")), None);
    assert_refused(&cluster.url("127.0.0.1", "sslmode=disable"), "no encryption");
    assert_refused(&trusting("127.0.0.1", "verify-full", "ca.crt"), "not valid for name");
    assert_refused(&trusting("127.0.0.1", "verify-ca", "other.crt"), "UnknownIssuer");
    assert_refused(&trusting("localhost", "require", "other.crt"), "UnknownIssuer");
    assert_refused(&cluster.url("localhost", "sslmode=verify-full"), "UnknownIssuer");

    // A self-signed server, which asks for the client's certificate.
    cluster.crash();
    serve("other", "cert");
    let url = trusting("127.0.0.1", "verify-full", "other.crt");
    assert_refused(&url, "client certificate");
    assert_eq!(
        refusal(&format!("{url}&sslcert={}&sslkey={}", file("threadle.crt"), file("threadle.key"))),
        None
    );
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn the_certificates_of_postgresqls_manual_are_taken() {
    let cluster = Cluster::new();
    // With no extensions, OpenSSL before 3.2 makes version 1, and later ones version 3.
    let certify = |name: &str, subject: &str, signing: &str| {
        cluster.run(&format!(
            "openssl req -new -nodes -text -out {name}.csr -keyout {name}.key -subj /CN={subject}"
        ));
        cluster.run(&format!("openssl x509 -req -in {name}.csr -text -out {name}.crt {signing}"));
    };
    for root in ["root", "other"] {
        cluster.run(&format!(
            "openssl req -new -x509 -nodes -out {root}.crt -keyout {root}.key -subj /CN=root"
        ));
    }
    let issued = "-CA root.crt -CAkey root.key -CAcreateserial";
    certify("server", "localhost", issued);
    certify("client", "threadle", issued);
    certify("expired", "localhost", &format!("{issued} -days -1"));
    let file = |name: &str| cluster.path(name).display().to_string();
    let trusting = |mode, root| {
        cluster.url("localhost", &format!("sslmode={mode}&sslrootcert={}", file(root)))
    };
    let serve = |name: &str, version: &str, rule: &str| {
        cluster.set(&format!(
            "ssl = on\nssl_ca_file = '../root.crt'\nssl_max_protocol_version = '{version}'\n\
             ssl_cert_file = '../{name}.crt'\nssl_key_file = '../{name}.key'"
        ));
        fs::write(cluster.path("data/pg_hba.conf"), format!("hostssl all all 127.0.0.1/32 {rule}"))
            .unwrap();
        cluster.start();
    };

    for version in ["TLSv1.2", "TLSv1.3"] {
        serve("server", version, "scram-sha-256");
        assert_eq!(refusal(&cluster.url("localhost", "")), None);
        assert_eq!(
            refusal(&cluster.url("localhost", "sslmode=require&channel_binding=require")),
            None
        );
        assert_eq!(refusal(&trusting("verify-ca", "root.crt")), None);
        assert_refused(&trusting("verify-ca", "other.crt"), "`sslrootcert`");
        assert_refused(&trusting("verify-full", "root.crt"), "issue it again with `subjectAltName");
        cluster.crash();
    }
    serve("expired", "TLSv1.3", "cert");
    let as_client = |key| format!("&sslcert={}&sslkey={}", file("client.crt"), file(key));
    let encrypted = cluster.url("localhost", "sslmode=require");
    assert_eq!(refusal(&(encrypted.clone() + &as_client("client.key"))), None);
    assert_refused(&(encrypted + &as_client("server.key")), "not the key");
    assert_refused(&(trusting("verify-ca", "root.crt") + &as_client("client.key")), "xpired");
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn libpqs_variables_and_password_file_are_read() {
    let cluster = Cluster::new();
    cluster.start();
    let port = cluster.port.to_string();
    let variables = [
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &port),
        ("PGUSER", "threadle"),
        ("PGDATABASE", "postgres"),
    ];
    let home = variables
        .iter()
        .fold(node("postgres://"), |home, (name, value)| home.with_env(name, value));

    let started = Ran::of(home.command(&["call", "thread/start"]).env("PGPASSWORD", PASSWORD));
    assert_eq!(started.code, 0, "{started:?}");
    // The daemon is connected, so this client needs no password of its own.
    home.ok(&["list"]);
    assert_eq!(Ran::of(home.command(&["list"]).env("PGDATABASE", "template1")).code, 1);
    home.stop_daemon();

    let file = home.user.join(".pgpass");
    fs::write(&file, format!("127.0.0.1:{port}:*:threadle:{PASSWORD}\n")).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    let exposed = home.run(&["list"]);
    assert!(exposed.code == 1 && exposed.stderr.contains("chmod 600"), "{exposed:?}");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    assert_eq!(list(&home.json(&["call", "thread/list"])["data"]).len(), 1);
    assert_secret(&home, &[&started, &exposed, &home.run(&["daemon", "status"])]);
}
