//! The library behind three WebAssembly exports. `Library.java` is the other half.
//!
//! Java asks for a [`buffer`], writes a request into it, and makes the [`call`]. A request that
//! cannot be read is a fault of the jar, so it panics, which reaches Java as a trap.

mod assign;
mod leader;
mod member;
mod message;

use std::cell::RefCell;
use std::error::Error;

use message::{Reply, Request};

thread_local! {
    /// Holds the request, and then the reply.
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
    static PANIC: RefCell<Vec<u8>> = RefCell::default();
}

/// Makes room for a request of `length` bytes, and returns its address.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.set(vec![0; length]);
    BUFFER.with_borrow_mut(Vec::as_mut_ptr)
}

/// Answers the request, and returns the address of the reply.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn call() -> *const u8 {
    std::panic::set_hook(Box::new(|panic| PANIC.set(Reply::refusal(panic))));
    let reply = answer(Request::new(&BUFFER.take()));
    BUFFER.set(reply.map_or_else(Reply::refusal, Reply::finish));
    BUFFER.with_borrow(Vec::as_ptr)
}

/// After a trap, returns the address of a refusal with the panic's message, or 0 if there was none.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn last_panic() -> *const u8 {
    PANIC.with_borrow(|reply| reply.first().map_or(std::ptr::null(), |_| reply.as_ptr()))
}

fn answer(mut request: Request<'_>) -> Result<Reply, Box<dyn Error>> {
    Ok(match request.text() {
        "assign" => assign::assign(request)?,
        "assign by rack" => assign::assign_by_rack(request)?,
        "user data" => member::user_data(request)?,
        "report" => member::report(request)?,
        "lead" => leader::lead(request)?,
        "lead by count" => leader::lead_by_count(request)?,
        "look" => leader::look(request)?,
        other => panic!("there is no request named {other:?}"),
    })
}
