//! libpq's password file and service file.

/// What a line of the password file is matched against.
pub(super) struct Login<'a> {
    pub host: &'a str,
    pub port: &'a str,
    pub database: &'a str,
    pub user: &'a str,
}

/// The password on the first line of `text` that matches.
pub(super) fn password(text: &str, login: &Login<'_>) -> Option<String> {
    let matches = |field: &Field, value| field.is_wildcard || field.text == value;
    lines(text).find_map(|line| {
        let [host, port, database, user, password, ..] = &fields(line)[..] else { return None };
        // libpq calls its usual socket folder `localhost`, and which that is depends on the build.
        let is_socket = login.host.starts_with('/') && host.text == "localhost";
        ((matches(host, login.host) || is_socket)
            && matches(port, login.port)
            && matches(database, login.database)
            && matches(user, login.user))
        .then(|| password.text.clone())
    })
}

#[derive(Default)]
struct Field {
    text: String,
    is_wildcard: bool,
}

fn fields(line: &str) -> Vec<Field> {
    let (mut fields, mut field, mut letters) = (Vec::new(), Field::default(), line.chars());
    while let Some(letter) = letters.next() {
        if letter == ':' {
            fields.push(std::mem::take(&mut field));
        } else {
            field.is_wildcard = letter == '*' && field.text.is_empty();
            field.text.push(if letter == '\\' { letters.next().unwrap_or(letter) } else { letter });
        }
    }
    fields.push(field);
    fields
}

/// The parameters in the section `[name]` of `text`, if it has one.
pub(super) fn service<'a>(text: &'a str, name: &str) -> Option<Vec<(&'a str, &'a str)>> {
    let (mut lines, heading) = (lines(text).map(str::trim), format!("[{name}]"));
    lines.find(|line| *line == heading)?;
    let section = lines.take_while(|line| !line.starts_with('['));
    let pairs = section.filter_map(|line| line.split_once('='));
    Some(pairs.map(|(name, value)| (name.trim(), value.trim())).collect())
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim_start().starts_with('#'))
}
