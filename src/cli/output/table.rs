//! Aligned columns.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, paint};

/// Rows of `N` cells. Each cell must be safe to print, and on one line.
pub(in crate::cli) struct Table<const N: usize> {
    headings: [String; N],
    styles: [Style; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    /// An empty table with these columns: a heading, and a style for the cells under it.
    pub fn new(columns: [(&str, Style); N]) -> Self {
        let (headings, styles) =
            (columns.map(|column| column.0.to_owned()), columns.map(|column| column.1));
        Self { headings, styles, rows: Vec::new() }
    }

    pub fn push(&mut self, row: [String; N]) {
        self.rows.push(row);
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let widths = self.widths();
        Self::write_row(out, &widths, self.headings.each_ref().map(String::as_str), [BOLD; N])?;
        for row in &self.rows {
            Self::write_row(out, &widths, row.each_ref().map(String::as_str), self.styles)?;
        }
        Ok(())
    }

    /// Each column's width, and whether it holds numbers, which line up on the right.
    fn widths(&self) -> [(usize, bool); N] {
        std::array::from_fn(|column| {
            let cells = || self.rows.iter().map(|row| row[column].as_str());
            let is_number = |cell: &str| cell.chars().all(|c| c.is_ascii_digit() || c == ',');
            let width = cells().chain([self.headings[column].as_str()]).map(str::width).max();
            (width.unwrap_or(0), column > 0 && cells().all(is_number))
        })
    }

    fn write_row(
        out: &mut impl Write,
        widths: &[(usize, bool); N],
        cells: [&str; N],
        styles: [Style; N],
    ) -> io::Result<()> {
        let mut line = String::new();
        for ((cell, style), &(width, numeric)) in cells.into_iter().zip(styles).zip(widths) {
            let (padding, cell) = (" ".repeat(width - cell.width()), paint(style, cell));
            line +=
                &if numeric { format!("{padding}{cell}  ") } else { format!("{cell}{padding}  ") };
        }
        writeln!(out, "{}", line.trim_end())
    }
}
