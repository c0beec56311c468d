//! The order of the source's layers, as `docs/architecture.md` gives it.

use std::{collections::BTreeSet, fs, path::Path};

use regex::Regex;

/// A module may use those on later lines, and none on its own.
const CRATE: &[&[&str]] = &[
    &["cli", "fuzzing"],
    &["mcp", "web", "hooks", "acp", "bridge"],
    &["resume"],
    &["import"],
    &["client"],
    &["rpc"],
    &["service"],
    &["recall"],
    &["provider", "harness"],
    &["context", "search"],
    &["codegen"],
    &["protocol"],
    &["store"],
    &["config"],
    &["model"],
    &["wire", "platform"],
];

const SERVICE: &[&[&str]] = &[
    &["methods", "tests"],
    &["Service"],
    &["turns", "deletion", "tokens", "usage"],
    &["compaction", "redaction", "transfer", "backup"],
    &["indexing"],
    &["background"],
    &["thread"],
    &["history"],
    &["connections"],
    &["error", "tasks", "metrics"],
];

/// Each source file's module path below the crate, and its code without comments.
fn sources() -> Vec<(Vec<String>, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files =
        walkdir::WalkDir::new(&root).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let read = |path: std::path::PathBuf| {
        let module = path.strip_prefix(&root).unwrap().with_extension("");
        let module = module.iter().map(|part| part.to_string_lossy().into_owned());
        let source = fs::read_to_string(&path).unwrap();
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        (module.filter(|part| part != "mod").collect(), code.collect::<Vec<_>>().join("\n"))
    };
    files.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(read).collect()
}

/// The paths below the crate that `code`, which is in `module`, names with `crate` or `super`.
fn used(module: &[String], code: &str) -> BTreeSet<Vec<String>> {
    // The `super` of a file's own tests is the file.
    let code = code.split("\nmod tests {").next().unwrap();
    let tokens = Regex::new(r"\w+|::|\S").unwrap();
    let tokens: Vec<_> = tokens.find_iter(code).map(|token| token.as_str()).collect();
    let mut paths = BTreeSet::new();
    for start in 1..tokens.len() - 1 {
        if matches!(tokens[start], "crate" | "super")
            && tokens[start + 1] == "::"
            && !matches!(tokens[start - 1], "::" | "in")
        {
            let base = if tokens[start] == "crate" { &[] } else { &module[..module.len() - 1] };
            expand(base.to_vec(), &mut &tokens[start + 2..], &mut paths);
        }
    }
    paths
}

/// Reads the tree of a `use`, or a plain path.
fn expand(mut path: Vec<String>, tokens: &mut &[&str], paths: &mut BTreeSet<Vec<String>>) {
    loop {
        match *tokens.split_off_first().unwrap() {
            "{" => {
                while tokens[0] != "}" {
                    expand(path.clone(), tokens, paths);
                    let end = tokens.iter().position(|token| matches!(*token, "," | "}")).unwrap();
                    *tokens = &tokens[end + usize::from(tokens[end] == ",")..];
                }
                *tokens = &tokens[1..];
                return;
            }
            "super" => drop(path.pop()),
            name => path.push(name.to_owned()),
        }
        if tokens[0] != "::" {
            paths.insert(path);
            return;
        }
        *tokens = &tokens[1..];
    }
}

/// Each use of a module below `parent` by one that is not above it in `layers`.
fn upward_uses(parent: &[&str], layers: &[&[&str]]) -> Vec<String> {
    let child = |path: &[String]| {
        let is_inside = path.len() > parent.len() && path.iter().zip(parent).all(|(a, b)| a == b);
        is_inside.then(|| path[parent.len()].clone())
    };
    let level = |name: &str| layers.iter().position(|layer| layer.contains(&name));
    let mut faults = Vec::new();
    for (module, code) in sources() {
        let Some(user) = child(&module).filter(|name| !matches!(name.as_str(), "lib" | "main"))
        else {
            continue;
        };
        let above = level(&user).unwrap_or_else(|| panic!("give `{user}` a layer"));
        for name in used(&module, &code).iter().filter_map(|path| child(path)) {
            if name != user && user != "tests" && level(&name).is_none_or(|its| its <= above) {
                faults.push(format!("{} uses {name}", module.join("::")));
            }
        }
    }
    faults
}

#[test]
fn imports_point_down() {
    assert_eq!(upward_uses(&[], CRATE), [""; 0]);
    assert_eq!(upward_uses(&["service"], SERVICE), [""; 0]);

    let upside_down: Vec<_> = CRATE.iter().rev().copied().collect();
    assert!(upward_uses(&[], &upside_down).contains(&"client uses rpc".to_owned()));
}

#[test]
fn the_front_ends_are_clients_of_the_protocol() {
    for (module, code) in sources() {
        let uses_service = used(&module, &code).iter().any(|path| path[0] == "service");
        assert!(!uses_service || matches!(module[0].as_str(), "rpc" | "service"), "{module:?}");
        if module == ["lib"] {
            assert!(!code.contains("cli::"), "the library takes nothing from the command");
        }
    }
}

#[test]
fn the_methods_folder_holds_the_handlers_and_nothing_else() {
    let sources = sources();
    let names = |folder: &[&str], pattern: &str| -> BTreeSet<String> {
        let pattern = Regex::new(pattern).unwrap();
        let files =
            sources.iter().filter(|(module, _)| module.len() >= 2 && module[..2] == *folder);
        files
            .flat_map(|(_, code)| pattern.captures_iter(code))
            .map(|found| found[1].to_owned())
            .collect()
    };
    let mut handlers = names(&["protocol", "methods"], r#"" => (\w+)\("#);
    handlers.extend(["relayed_request", "relayed_notification"].map(String::from));
    let items = r"(?m)^(?:pub\S* )?(?:async )?(?:fn|struct|enum|impl|const|type|trait) (\w+)";
    assert_eq!(names(&["service", "methods"], items), handlers);
}

#[test]
fn only_the_platform_module_names_unix() {
    let unix =
        Regex::new(r"::unix\b[:;]|\bunix::|\bUnix(Stream|Listener)|rustix::|close_fds::|libc::")
            .unwrap();
    let naming = sources().into_iter().filter(|(_, code)| unix.is_match(code));
    let outside = naming
        .map(|(module, _)| module)
        .filter(|module| module[0] != "platform" && !module.contains(&"tests".to_owned()));
    assert_eq!(outside.collect::<Vec<_>>(), Vec::<Vec<String>>::new());
}
