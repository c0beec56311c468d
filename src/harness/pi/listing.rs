//! Older versions of Pi keep an edit only as it was shown: `- 86 old`, `+ 86 new`, and `...`.

/// The listing as the hunks of a unified diff, unless it has a line of another form.
pub(super) fn hunks(listing: &str) -> Option<String> {
    let lines: Vec<_> = listing.lines().collect();
    // How many more lines the new file has than the old, so far.
    let (mut diff, mut gained) = (String::new(), 0);
    for run in lines.split(|line| line.trim() == "...").filter(|run| !run.is_empty()) {
        let run: Vec<_> = run.iter().map(|line| numbered(line)).collect::<Option<_>>()?;
        // Only an added line is numbered as in the new file.
        let (sign, number, _) = run[0];
        let start = if sign == "+" { number - gained } else { number };
        let [old, new] =
            ["+", "-"].map(|other| run.iter().filter(|it| it.0 != other).count() as i64);
        diff += &format!("@@ -{start},{old} +{},{new} @@\n", start + gained);
        diff.extend(run.iter().flat_map(|(sign, _, text)| [*sign, *text, "\n"]));
        gained += new - old;
    }
    Some(diff)
}

/// A line's sign, number and text.
fn numbered(line: &str) -> Option<(&str, i64, &str)> {
    let (sign, rest) = line.split_at_checked(1).filter(|(sign, _)| "+- ".contains(sign))?;
    let (number, text) = rest.trim_start().split_once(' ').unwrap_or((rest.trim_start(), ""));
    Some((sign, number.parse::<u32>().ok()?.into(), text))
}

#[cfg(test)]
mod tests {
    use super::hunks;

    #[test]
    fn a_listing_gives_hunks_at_its_own_lines() {
        let listing =
            "    ...\n  8 hat\n- 9 red\n+ 9 dark\n+10  ochre\n 10 \n    ... \n 30 cap\n-31 blue";
        let expected =
            "@@ -8,3 +8,4 @@\n hat\n-red\n+dark\n+ ochre\n \n@@ -30,2 +31,1 @@\n cap\n-blue\n";
        assert_eq!(hunks(listing).unwrap(), expected);
        assert_eq!(hunks("-red\n+ochre"), None);
    }
}
