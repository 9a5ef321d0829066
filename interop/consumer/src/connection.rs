//! One request at a time to one broker.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use kafka_protocol::ResponseError;
use kafka_protocol::error::ParseResponseErrorCode;
use kafka_protocol::messages::{RequestHeader, ResponseHeader};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request, StrBytes};

/// How long the coordinator waits for members to join, and so the slowest reply there is.
pub const REBALANCE_TIMEOUT_MS: i32 = 60_000;

pub struct Connection {
    stream: TcpStream,
    client_id: StrBytes,
    correlation_id: i32,
}

impl Connection {
    pub fn open(address: &str, client_id: &str) -> Result<Connection> {
        let stream = TcpStream::connect(address).with_context(|| format!("broker {address}"))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_millis(2 * REBALANCE_TIMEOUT_MS as u64)))?;
        Ok(Connection {
            stream,
            client_id: text(client_id),
            correlation_id: 0,
        })
    }

    pub fn call<R: Request>(&mut self, version: i16, request: &R) -> Result<R::Response> {
        self.correlation_id += 1;
        let mut body = Vec::new();
        RequestHeader::default()
            .with_request_api_key(R::KEY)
            .with_request_api_version(version)
            .with_correlation_id(self.correlation_id)
            .with_client_id(Some(self.client_id.clone()))
            .encode(&mut body, R::header_version(version))?;
        request.encode(&mut body, version)?;
        let length = u32::try_from(body.len())?.to_be_bytes();
        self.stream.write_all(&[&length[..], &body].concat())?;

        let mut reply = self.read_frame().context("no reply from the broker")?;
        let header = ResponseHeader::decode(&mut reply, R::Response::header_version(version))?;
        let expected = header.correlation_id == self.correlation_id;
        ensure!(expected, "the broker answered another request");
        R::Response::decode(&mut reply, version)
    }

    fn read_frame(&mut self) -> Result<Bytes> {
        let mut length = [0; 4];
        self.stream.read_exact(&mut length)?;
        let mut frame = vec![0; u32::from_be_bytes(length) as usize];
        self.stream.read_exact(&mut frame)?;
        Ok(frame.into())
    }
}

/// Turns a response's error code into a `Result`.
pub fn check(error_code: i16) -> Result<(), ResponseError> {
    error_code.err().map_or(Ok(()), Err)
}

pub fn text(string: &str) -> StrBytes {
    StrBytes::from_string(string.to_owned())
}
