use std::{fs, io::Write, path::Path};

use super::{Url, complete, identify};

/// The parameters of the completed URL, and the doubts.
fn completed(url: &str, variables: &[(&str, &str)]) -> (String, Vec<String>) {
    let variable = |name: &str| {
        variables.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).to_owned())
    };
    let completed = complete(url, variable).unwrap();
    let url = Url::parse(&completed.url).unwrap();
    let params: Vec<_> = url.params().map(|(name, value)| format!("{name}={value}")).collect();
    (params.join(" "), completed.doubts)
}

/// Writes a file that only its owner can read.
fn write(path: &Path, text: &str) {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap()).unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file.persist(path).unwrap();
}

#[test]
fn a_url_is_a_set_of_parameters() {
    for (url, params) in [
        ("postgres://", ""),
        ("postgresql://a%20b:c?d@db/e%2Ff", "dbname=e/f host=db password=c?d user=a b"),
        ("postgres://[::1]:1,two,%2Frun:3", "host=::1,two,/run port=1,,3"),
        ("postgres://db/one?port=7&dbname=two&", "dbname=two host=db port=7"),
        ("postgres://db?host=one&host=two", "host=one,two"),
    ] {
        assert_eq!(completed(url, &[]).0, params);
    }
}

#[test]
fn the_url_wins_over_a_service_and_that_over_the_variables() {
    let home = tempfile::tempdir().unwrap();
    let services =
        "[other]\nport=1\n\n[ours]\r\n# port=2\r\nuser=bob\r\ndbname = kept\r\n[next]\nport=3";
    fs::write(home.path().join(".pg_service.conf"), services).unwrap();
    let variables = [
        ("HOME", home.path().to_str().unwrap()),
        ("PGSERVICE", "ours"),
        ("PGHOST", "elsewhere"),
        ("PGDATABASE", "lost"),
        ("PGPORT", "6543"),
        ("PGPASSWORD", "a@b&c=d %?"),
    ];
    assert_eq!(
        completed("postgres://ann@db", &variables).0,
        "dbname=kept host=db password=a@b&c=d %? port=6543 user=ann"
    );
    let unknown = complete("postgres://db?service=nowhere", |_| None).err().unwrap();
    assert!(unknown.contains("`nowhere`"), "{unknown}");
}

#[test]
fn the_password_is_that_of_the_first_line_that_matches() {
    let home = tempfile::tempdir().unwrap();
    write(
        &home.path().join(".pgpass"),
        "\u{feff}db:5432:threads:ann:a\\:b\\\\c \r\n#*:*:*:*:comment\nshort:line\n\\*:*:*:*:star\n\
         \\:\\:1:*:*:*:six\nlocalhost:*:bob:bob:local\ndb:6543:*:*:port\ndb:*:*:ann:later",
    );
    for (url, password) in [
        ("postgres://ann@db/threads", Some("a:b\\c ")),
        ("postgres://ann:own@db/threads", Some("own")),
        ("postgres://ann@db/other", Some("later")),
        ("postgres://bob@spare:1,db:6543", Some("port")),
        ("postgres://bob@[::1]", Some("six")),
        ("postgres://bob@?host=/run/postgresql", Some("local")),
        ("postgres://bob@db/threads", None),
    ] {
        let variable = |name: &str| (name == "HOME").then(|| home.path().display().to_string());
        let completed = Url::parse(&complete(url, variable).unwrap().url).unwrap();
        assert_eq!(completed.get("password").as_deref(), password, "{url}");
    }
}

#[test]
fn a_safeguard_that_does_not_hold_is_named() {
    let (_, doubts) = completed("postgres://db", &[("PGSSLCRL", "revoked.pem")]);
    assert_eq!(doubts, ["PGSSLCRL is ignored, since threadle does not support it"]);
}

#[test]
fn clients_of_one_store_may_differ_in_their_password() {
    assert_eq!(identify("postgres://db/a?password=x&application_name=y"), "postgres://db/a");
    assert_eq!(identify("postgres://db?password=x&dbname=a"), "postgres://db?dbname=a");
}
