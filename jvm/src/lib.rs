//! The library behind four WebAssembly exports. `Library.java` is the other half.
//!
//! Java asks for room for [`numbers`] and [`bytes`], writes a request there, and makes the [`call`].
//! A request that cannot be read is a fault of the jar, so it panics, which reaches Java as a trap.

mod assign;
mod leader;
mod member;
mod message;

use std::cell::RefCell;
use std::error::Error;

use message::{Message, Reply, Request};

thread_local! {
    /// Holds the request, and then the reply.
    static MESSAGE: RefCell<Message> = RefCell::default();
    static PANIC: RefCell<Option<Message>> = RefCell::default();
}

/// Starts a request of this many numbers, and returns their address.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn numbers(count: usize) -> *mut u32 {
    MESSAGE.take();
    MESSAGE.with_borrow_mut(|request| {
        request.numbers = vec![0; count];
        request.numbers.as_mut_ptr()
    })
}

/// Gives the request this many bytes, and returns their address.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn bytes(count: usize) -> *mut u8 {
    MESSAGE.with_borrow_mut(|request| {
        request.bytes = vec![0; count];
        request.bytes.as_mut_ptr()
    })
}

/// Answers the request, and returns the address of the reply.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn call() -> *const u32 {
    std::panic::set_hook(Box::new(|panic| PANIC.set(Some(Reply::refusal(panic)))));
    let reply = answer(Request::new(&MESSAGE.take()));
    MESSAGE.set(reply.map_or_else(Reply::refusal, Reply::finish));
    MESSAGE.with_borrow(|reply| reply.numbers.as_ptr())
}

/// After a trap, returns the address of a refusal with the panic's message, or 0 if there was none.
#[expect(unsafe_code, reason = "the module has no other export of this name")]
#[unsafe(no_mangle)]
pub extern "C" fn last_panic() -> *const u32 {
    PANIC.with_borrow(|reply| {
        (reply.as_ref()).map_or(std::ptr::null(), |reply| reply.numbers.as_ptr())
    })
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
