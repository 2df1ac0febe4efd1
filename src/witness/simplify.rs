//! The shrinker's steps on a JSON value.

use super::Minimality;
use crate::json::Tree;

/// The rest of the campaign is called off, for this reason.
pub(super) type Stopped<T = ()> = Result<T, Minimality>;
/// Tries the case with one part replaced, and says whether it still violates.
type Try<'a, T> = &'a mut dyn FnMut(&T) -> Stopped<bool>;

/// One pass over a value: first it loses parts, and then what is left gets plainer, down to `depth`.
pub(super) fn simplify(tree: &mut Tree, depth: usize, violates: Try<'_, Tree>) -> Stopped {
    match tree {
        Tree::List(items) => {
            simplify_each(items, depth, |item| item, &mut |items| violates(&Tree::List(items.clone())))
        }
        Tree::Object(members) => {
            simplify_each(members, depth, |(_, value)| value, &mut |all| violates(&Tree::Object(all.clone())))
        }
        Tree::Text(text) => {
            let mut letters = Vec::from_iter(text.chars());
            remove_runs(&mut letters, &mut |letters| violates(&Tree::Text(letters.iter().collect())))?;
            *text = letters.into_iter().collect();
            Ok(())
        }
        Tree::Atom(atom) => simplify_atom(atom, &mut |atom| violates(&Tree::Atom(atom.clone()))),
    }
}

fn simplify_each<T: Clone>(
    items: &mut Vec<T>,
    depth: usize,
    value_of: fn(&mut T) -> &mut Tree,
    violates: Try<'_, Vec<T>>,
) -> Stopped {
    remove_runs(items, violates)?;
    if depth == 0 {
        return Ok(());
    }
    for index in 0..items.len() {
        let Some(mut value) = items.get_mut(index).map(|item| value_of(item).clone()) else { continue };
        let put = |items: &mut Vec<T>, value: &Tree| {
            if let Some(item) = items.get_mut(index) {
                value_of(item).clone_from(value);
            }
        };
        simplify(&mut value, depth - 1, &mut |value| {
            put(items, value);
            violates(items)
        })?;
        put(items, &value);
    }
    Ok(())
}

/// Removes runs of items, from all of them down to single ones.
fn remove_runs<T: Clone>(items: &mut Vec<T>, violates: Try<'_, Vec<T>>) -> Stopped {
    let mut run = items.len();
    while run > 0 {
        let mut start = 0;
        while start < items.len() {
            let mut fewer = items.clone();
            fewer.drain(start..items.len().min(start + run));
            if violates(&fewer)? { *items = fewer } else { start += run }
        }
        run = if run == 1 { 0 } else { run.div_ceil(2) };
    }
    Ok(())
}

/// `true` becomes `false`, and a number a whole one that is as near to zero as bisection finds.
fn simplify_atom(atom: &mut String, violates: Try<'_, String>) -> Stopped {
    let mut take = |atom: &mut String, plainer: String| {
        let is_taken = plainer != *atom && violates(&plainer)?;
        if is_taken {
            *atom = plainer;
        }
        Ok(is_taken)
    };
    let Ok(number) = atom.parse::<f64>() else {
        return if atom == "true" { take(atom, "false".into()).map(drop) } else { Ok(()) };
    };
    take(atom, "0".into())?;
    take(atom, atom.trim_start_matches('-').into())?;
    if atom.parse::<i128>().is_err() && number.abs() < 1e18 {
        let whole = atom.parse::<f64>().unwrap_or_default() as i64;
        take(atom, whole.to_string())?;
    }
    let Ok(mut kept) = atom.parse::<i128>() else { return Ok(()) };
    let mut lost = 0;
    while kept.abs_diff(lost) > 1 {
        let middle = kept.midpoint(lost);
        if take(atom, middle.to_string())? { kept = middle } else { lost = middle }
    }
    Ok(())
}
