mod dates;
mod generated;
mod names;
mod support;
mod times;
