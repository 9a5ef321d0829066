//! Numbers as the advice writes them.

/// Keeps about three digits, since more would claim a precision that the model does not have.
pub fn rounded(number: f64) -> String {
    let decimals = match number {
        10.0.. => 0,
        0.1.. => 1,
        _ => 3,
    };
    let scale = 10_f64.powi(decimals);
    ((number * scale).round() / scale).to_string()
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
