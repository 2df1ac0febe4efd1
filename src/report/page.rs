//! The templates, and how a value is written into them.

use minijinja::value::Serde;
use minijinja::{Environment, Value, escape_formatter};

use crate::{Error, Result};

/// Names end in `.html`, which turns escaping on.
const TEMPLATES: [(&str, &str); 8] = [
    ("page.html", include_str!("templates/page.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("style.css", include_str!("templates/style.css")),
    ("ledger.html", include_str!("templates/ledger.html")),
    ("claims.html", include_str!("templates/claims.html")),
    ("fog.html", include_str!("templates/fog.html")),
    ("witness.html", include_str!("templates/witness.html")),
    ("evolve.html", include_str!("templates/evolve.html")),
];

const LARGEST_PAGE: usize = 4_900_000;

pub(super) fn render(context: &serde_json::Value) -> Result<String> {
    let mut page = String::new();
    // Lists are bounded already, so only a ledger of very long names needs a second turn.
    for longest in [2000, 200, 20] {
        page = render_with(context, longest).map_err(|error| Error::invalid(format_args!("{error:#}")))?;
        if page.len() <= LARGEST_PAGE {
            break;
        }
    }
    Ok(page)
}

fn render_with(context: &serde_json::Value, longest: usize) -> Result<String, minijinja::Error> {
    let mut templates = Environment::new();
    templates.set_formatter(move |out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => escape_formatter(out, state, &legible(text, longest).into()),
        None => escape_formatter(out, state, value),
    });
    templates.add_filter("count", grouped);
    templates.add_filter("number", |number: Option<f64>| number.map_or("–".into(), rounded));
    templates.add_filter("words", |name: String| name.replace('_', " "));
    templates.add_filter("short", |digest: String| Value::from(format!("{digest:.12}")));
    for (name, source) in TEMPLATES {
        templates.add_template(name, source)?;
    }
    templates.get_template("page.html")?.render(Serde(context))
}

/// Spells out the characters that hide or reorder text, and says where it cuts.
fn legible(text: &str, longest: usize) -> String {
    let mut characters = text.chars();
    let mut shown = String::new();
    for character in characters.by_ref().take(longest) {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    match characters.count() {
        0 => shown,
        more => format!("{shown}… ({more} more characters)"),
    }
}

/// `1,234,567`.
fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// Four decimals, or an exponent where those would mislead.
pub(super) fn rounded(number: f64) -> String {
    if number == 0.0 || (1e-3..1e9).contains(&number.abs()) {
        format!("{number:.4}").trim_end_matches('0').trim_end_matches('.').into()
    } else {
        format!("{number:.2e}")
    }
}
